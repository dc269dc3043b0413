# Runs the file tests and ONNX's cases on an OpenCL driver. Sourced by ./dev.

# What Mali and Adreno lack, with groups smaller than theirs.
POOR_DEVICE="gpu no_f64 inexact flushes items=32"

command_opencl() {
  local venv driver status=0
  need_packages "${BUILD_PACKAGES[@]}" "${PYTHON_PACKAGES[@]}" ocl-icd-libopencl1 pocl-opencl-icd
  venv=$(need_venv test)
  WEFT_ONNX_TEST_DATA=$(need_onnx_cases "$venv")
  export WEFT_ONNX_TEST_DATA
  build_quietly //:weft //tests/opencl/shim:libshim.so
  local suites=("$venv/bin/python" -P "$ROOT/tests/opencl/suites.py")
  if [[ ${1:-} != intel ]]; then exec "${suites[@]}" "$@"; fi

  # Only this variable shows the driver to the loader, so other programs keep their devices.
  driver=$(need_venv intel-opencl)
  export OCL_ICD_VENDORS=$driver/lib/libintelocl.so
  if (($# > 1)); then exec "${suites[@]}" "${@:2}"; fi
  "${suites[@]}" || status=$?
  "${suites[@]}" --every 11 --shim "$POOR_DEVICE" || status=$?
  return "$status"
}
