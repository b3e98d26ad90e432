#!/bin/bash
# Unpacks the real hipcc, hipify-perl and ROCm's headers into $TOOLS/rocm.
. "$(dirname "$0")/common"
apt_install bubblewrap
if ! "$TOOLS/rocm/bin/hipcc" --version >/dev/null 2>&1; then
  as_root apt-get update -qq
  "$(dirname "$0")/../rocm-toolchain" "$TOOLS/rocm"
fi
