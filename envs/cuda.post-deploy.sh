#!/usr/bin/env bash
# Run in the activated environment, with DISSENSUS_ROOT naming the checkout.
# On Linux, the default build of torch brings its own CUDA libraries.
set -euo pipefail
"$CONDA_PREFIX/bin/python" -m pip install --constraint "$DISSENSUS_ROOT/constraints.txt" \
    --editable "$DISSENSUS_ROOT"
