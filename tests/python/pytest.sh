#!/usr/bin/env bash
# Runs pytest under Bazel.
set -euo pipefail
export XDG_CACHE_HOME=$TEST_TMPDIR/cache ONNX_HOME=$TEST_TMPDIR/onnx
# The threads of NumPy's BLAS spin for each other, which takes long while another test has a core.
export OPENBLAS_NUM_THREADS=1
exec python/interpreter -m pytest -q -p no:cacheprovider --basetemp="$TEST_TMPDIR/pytest" \
  --junitxml="$XML_OUTPUT_FILE" "$@"
