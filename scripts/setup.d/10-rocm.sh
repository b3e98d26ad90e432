#!/bin/bash
# Unpacks the real hipcc, hipify-perl and ROCm's headers into $TOOLS/rocm, and HIP 7 into
# $TOOLS/rocm7.
. "$(dirname "$0")/common"
unpack=$(dirname "$0")/../rocm-toolchain
apt_install bubblewrap
set_up() {  # FOLDER VERSION
  ! cmp -s "$unpack" "$1/unpacked-by" || return 0
  as_root apt-get update -qq
  "$unpack" "$1" "$2"
  cp "$unpack" "$1/unpacked-by"
}
set_up "$TOOLS/rocm" 6
set_up "$TOOLS/rocm7" 7
