#!/usr/bin/env bash
# usage: build_native_module.sh PYTHON OUTPUT standard|editable
# Builds the native module for an interpreter that has pybind11. Since pip calls this, it installs
# nothing.
set -euo pipefail

ROOT=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
source "$ROOT/scripts/dependencies.sh"
source "$ROOT/scripts/bazel.sh"

# pip deletes its clone, and would leave behind a server and its objects.
if [[ $3 == standard && ! -e $ROOT/bazel-out ]] && have bazel; then
  trap 'run_bazel clean --expunge &>/dev/null' EXIT
fi
if ! WEFT_PYTHON=$1 build_quietly //python:weft/_native.so; then
  missing=$(missing_packages "${BUILD_PACKAGES[@]}" | xargs)
  die "${missing:+the build needs these Debian packages, or their equivalents: }${missing:-the build failed}"
fi
llvm-strip-22 "$ROOT/bazel-bin/python/weft/_native.so" -o "$2"
chmod 755 "$2"
