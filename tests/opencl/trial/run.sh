#!/bin/sh
# Tries Weft on this machine's GPU, with no network. `--help` lists the flags.
pack=$(dirname "$(readlink -f "$0")")
version=$(sed 's/.*-cp3\([0-9]*\)-.*/3.\1/' "$pack/VERSION")
python=${PYTHON:-python$version}
if ! "$python" -c "import sys; sys.exit(not sys.version.startswith('$version.'))" 2>/dev/null; then
  echo "error: the pack needs Python $version, and '$python' is missing or is another; name the" \
    "interpreter in PYTHON, or pack again with './dev gpu-pack --python VERSION'" >&2
  exit 2
fi
PYTHONPATH=$pack${PYTHONPATH:+:$PYTHONPATH} PYTHONDONTWRITEBYTECODE=1 \
  exec "$python" -P -m tests.opencl.trial "$@"
