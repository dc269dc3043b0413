# Runs Python with the package as it is in the checkout. Sourced by ./dev.

PACKAGE_SUITES=(rapidocr faster_whisper fastembed torch language_models genai neighbours)

# llama.cpp reads this as it is installed. Built for any processor, it would be no fair peer.
export CMAKE_ARGS="-DGGML_NATIVE=ON -DLLAVA_BUILD=OFF"

# Runs the Python of the environment $1 with the other arguments.
run_python() {
  local venv test_venv
  need_packages "${BUILD_PACKAGES[@]}" "${PYTHON_PACKAGES[@]}"
  test_venv=$(need_venv test) && venv=$(need_venv "$1") &&
    WEFT_TEST_PYTHON=$test_venv/bin/python build_quietly //python:interpreter &&
    WEFT_TEST_PYTHON=$venv/bin/python "$ROOT/bazel-bin/python/interpreter" "${@:2}"
}

command_python() { run_python test "$@"; }

run_package_suite() {
  local environment=packages
  case $1 in
    faster_whisper) need_packages espeak-ng ;;
    torch | language_models) environment=export ;;
    genai) environment=language && need_packages cmake g++ ;;
    neighbours)
      environment=export
      need_packages ocl-icd-libopencl1 pocl-opencl-icd
      WEFT_CONDA_POCL=$(need_conda pocl) && export WEFT_CONDA_POCL && build_weft || return
      ;;
  esac
  run_python "$environment" -P -m pytest -q -p no:cacheprovider "tests/packages/$1_test.py"
}

command_packages() {
  local suite failed=()
  for suite; do
    [[ " ${PACKAGE_SUITES[*]} " == *" $suite "* ]] ||
      die "no suite '$suite'; choose from ${PACKAGE_SUITES[*]}"
  done
  cd "$ROOT"
  for suite in "${@:-${PACKAGE_SUITES[@]}}"; do
    say "running $suite"
    run_package_suite "$suite" || failed+=("$suite")
  done
  ((${#failed[@]} == 0)) || die "failed: ${failed[*]}"
}
