#!/bin/sh
# Tries Weft on this machine's GPU, with no network. `--help` lists the flags.
PYTHONPATH=$(dirname "$(readlink -f "$0")") PYTHONDONTWRITEBYTECODE=1 \
  exec "${PYTHON:-python3}" -P -m tests.opencl.trial "$@"
