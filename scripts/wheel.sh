# Builds the Python package, and checks that it installs. Sourced by ./dev and by
# python/build_backend.py.

WHEEL_PACKAGES=("${BUILD_PACKAGES[@]}" pybind11-dev python3-dev)

# Builds the native module for the interpreter $1, and copies it to $2. Since pip calls this, it
# installs nothing.
build_native_module() {
  local status=0 was_built=false missing
  if [[ -e $ROOT/bazel-out ]]; then was_built=true; fi
  WEFT_PYTHON=$1 build_quietly //python:weft/_native.so &&
    cp "$ROOT/bazel-bin/python/weft/_native.so" "$2" || status=$?
  # pip deletes its clone, and would leave behind a server and its objects.
  if ! $was_built && have bazel; then run_bazel clean --expunge &>/dev/null; fi
  if ((status != 0)); then
    missing=$(missing_packages "${WHEEL_PACKAGES[@]}" | xargs)
    if [[ -n $missing ]]; then say "the build needs these Debian packages, or their equivalents: $missing"; fi
  fi
  return "$status"
}

# Prints the path of the wheel, which it builds in the folder $1.
build_wheel() {
  # Built here first, it is kept for next time.
  build_quietly //python:weft/_native.so && python3 "$ROOT/python/build_backend.py" "$1"
}

# Installs $1 in a new environment in the folder $2, and runs the README's example there.
check_install() (
  local digit
  say "installing $1"
  mkdir -p "$2/examples"
  cp -r "$ROOT/examples/digits" "$2/examples"
  cd "$2"
  unset PYTHONPATH
  export XDG_CACHE_HOME=$2/cache
  python3 -m venv venv
  # Bazel keeps its own files in the usual place.
  env -u XDG_CACHE_HOME venv/bin/pip install --quiet --disable-pip-version-check "$1"

  awk '/^```python/ { inside = 1; next } inside && /^```/ { exit } inside' "$ROOT/README.md" >example.py
  digit=$(venv/bin/python example.py)
  [[ $digit == 7 ]] || die "the README's Python example printed '$digit', and not 7"

  venv/bin/weft run examples/digits/digits.onnx --input image=examples/digits/seven.npy --output-dir out >&2
  digit=$(venv/bin/python -c 'import numpy; print(numpy.load("out/probabilities.npy").argmax())')
  [[ $digit == 7 ]] || die "the weft command saw the digit '$digit', and not 7"
  say "passed: $1"
)

command_wheel() {
  need_packages "${WHEEL_PACKAGES[@]}" "${PYTHON_PACKAGES[@]}"
  if [[ ${1:-} != -* ]]; then
    build_wheel "${1:-$ROOT/dist}"
    return
  fi
  local route=${2:-both} wheel
  [[ $1 == --check && $route =~ ^(wheel|git|both)$ ]] ||
    die "usage: ./dev wheel [FOLDER], or ./dev wheel --check [wheel|git|both]"
  SCRATCH=$(mktemp -d)
  trap 'rm -rf "$SCRATCH"' EXIT
  if [[ $route != git ]]; then
    wheel=$(build_wheel "$SCRATCH")
    check_install "$wheel" "$SCRATCH/wheel"
  fi
  # This builds the last commit from nothing.
  if [[ $route != wheel ]]; then check_install "git+file://$ROOT" "$SCRATCH/git"; fi
}

command_python() {
  need_packages "${WHEEL_PACKAGES[@]}" "${PYTHON_PACKAGES[@]}"
  local venv
  venv=$(need_venv test)
  build_quietly //python:interpreter
  WEFT_TEST_PYTHON=$venv/bin/python exec "$ROOT/bazel-bin/python/interpreter" "$@"
}
