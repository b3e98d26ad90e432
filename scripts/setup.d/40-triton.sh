#!/bin/bash
# Triton, which compiles for both vendors with no GPU. It is kept out of the tests' environment,
# where PyTorch would start to use it.
. "$(dirname "$0")/common"
[ ! -d "$TOOLS/triton/triton-3.9.0.dist-info" ] || exit 0
rm -rf "$TOOLS/triton"
"${VENV:-$(dirname "$0")/../../.venv}/bin/pip" install --quiet --no-deps --target "$TOOLS/triton" triton==3.9.0
