#!/bin/bash
# Gives the NVIDIA side of the tests CMake, Make, g++ and nvcc 13, which NVIDIA publishes on PyPI.
. "$(dirname "$0")/common"
apt_install cmake make g++
PATH=$TOOLS/bin:$PATH
if [[ $(nvcc --version 2>/dev/null) == *"release 13."* ]]; then exit 0; fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"${VENV:-$(dirname "$0")/../../.venv}/bin/pip" install --quiet --no-deps --target "$work" \
  nvidia-cuda-nvcc==13.0.88 nvidia-cuda-crt==13.0.88 nvidia-nvvm==13.0.88 \
  nvidia-cuda-runtime==13.0.96 nvidia-cuda-cccl==13.0.85 nvidia-cuda-culibos==13.0.85 \
  nvidia-cuda-profiler-api==13.0.85 nvidia-nvtx==13.0.85
rm -rf "$TOOLS/cuda"
mv "$work/nvidia/cu13" "$TOOLS/cuda"
# The wheels contain no links, and nvcc and CMake look for these names.
ln -s lib "$TOOLS/cuda/lib64"
ln -s libcudart.so.13 "$TOOLS/cuda/lib/libcudart.so"
# nvcc finds its parts from the path that it was started by, so a link to it would not do.
printf '#!/bin/sh\nexec "$(dirname "$0")/../cuda/bin/nvcc" "$@"\n' >"$TOOLS/bin/nvcc"
chmod +x "$TOOLS/bin/nvcc"
nvcc --version
