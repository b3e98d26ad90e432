#!/bin/bash
# Unpacks the real hipcc, hipify-perl and ROCm's headers into $TOOLS/rocm.
. "$(dirname "$0")/common"
unpack=$(dirname "$0")/../rocm-toolchain
apt_install bubblewrap
if ! cmp -s "$unpack" "$TOOLS/rocm/unpacked-by"; then
  as_root apt-get update -qq
  "$unpack" "$TOOLS/rocm"
  cp "$unpack" "$TOOLS/rocm/unpacked-by"
fi
