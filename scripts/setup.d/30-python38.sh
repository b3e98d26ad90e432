#!/bin/bash
# The oldest Python that rocm_compat supports, with the last PyTorch and ONNX packages made for it.
. "$(dirname "$0")/common"
prefix=$TOOLS/conda/python3.8
[ ! -x "$TOOLS/bin/oldest-python" ] || exit 0
if ! command -v micromamba >/dev/null && ! apt_install micromamba; then
  echo "Python 3.8 comes from conda-forge: put micromamba on PATH to run the tests that need it" >&2
  exit 0
fi
micromamba create -q -y -p "$prefix" --override-channels -c conda-forge \
  python=3.8 pip 'pytorch=*=cpu_generic*'
"$prefix/bin/python" -m pip install --quiet --only-binary :all: onnx onnxruntime
ln -sf "$prefix/bin/python3.8" "$TOOLS/bin/oldest-python"
