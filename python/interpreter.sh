#!/usr/bin/env bash
# Runs a Python that has the package as it was just built, and requirements/test.txt.
set -euo pipefail

# Bazel gives a test a HOME of its own.
home=$(getent passwd "$(id -u)" | cut -d: -f6)
python=${WEFT_TEST_PYTHON:-$home/.cache/weft/venvs/test/bin/python}
if [[ ! -x $python ]]; then
  echo "use ./dev, or set WEFT_TEST_PYTHON to a Python that has requirements/test.txt" >&2
  exit 1
fi
export PYTHONPATH=${TEST_SRCDIR:-$0.runfiles}/weft/python${PYTHONPATH:+:$PYTHONPATH}
export PYTHONDONTWRITEBYTECODE=1
exec "$python" "$@"
