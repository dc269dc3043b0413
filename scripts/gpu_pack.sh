# Packs the wheel, the test cases and the benchmarks for a machine with a GPU. Sourced by ./dev.

GPU_PACK_MOST_BYTES=60000000

# Fills the folder $1, for the interpreter $2. $3 is the wheel, or empty if it is to be built.
lay_out_gpu_pack() {
  local venv test_venv cases files
  venv=$(need_venv wheel "$2")
  test_venv=$(need_venv test)
  cases=$(need_onnx_cases "$test_venv")
  mkdir -p "$1"/{wheels,loader}
  if [[ -n $3 ]]; then cp "$3" "$1/wheels"; else build_wheel "$2" "$1/wheels" >/dev/null; fi
  "$venv/bin/python" -m pip download --quiet --disable-pip-version-check --only-binary :all: \
    --dest "$1/wheels" "$1"/wheels/weft-*.whl || die "could not fetch what the wheel depends on"

  cp "$(dpkg-query --listfiles ocl-icd-libopencl1 | grep '/libOpenCL.so.1$')" \
    /usr/share/doc/ocl-icd-libopencl1/copyright "$1/loader"
  (cd "$ROOT" && cp --parents benchmarks/__init__.py benchmarks/gpu/*.py tests/opencl/{suites,trial/*}.py \
    tests/onnx/{differences,exceptions}.txt "$1")
  # Otherwise any package called `tests` on that machine would hide this one.
  touch "$1/tests/__init__.py"
  cp "$ROOT/tests/opencl/trial/run.sh" "$1/run"
  echo "$(basename "$1"/wheels/weft-*.whl), packed at $(git -C "$ROOT" describe --always --dirty)" >"$1/VERSION"

  mapfile -t files < <(cd "$ROOT" && grep -rl --include='*.weft' '// run:' tests/files tests/opencl)
  tar --create --xz --sort=name --file "$1/cases.tar.xz" -C "$cases" node -C "$ROOT" "${files[@]}"
}

command_gpu-pack() {
  local usage="usage: ./dev gpu-pack [FILE.tar] [--python VERSION|PATH] [--wheel FILE]"
  local archive=$ROOT/dist/weft-gpu.tar python=3.12 wheel='' bytes
  while (($# > 0)); do
    case $1 in
      --python) python=${2:-} && shift ;;
      --wheel) wheel=${2:-} && shift ;;
      -*) die "$usage" ;;
      *) archive=$(realpath --canonicalize-missing "$1") ;;
    esac
    shift || die "$usage"
  done
  [[ -z $wheel || -f $wheel ]] || die "there is no wheel at '$wheel'"
  need_packages "${BUILD_PACKAGES[@]}" "${PYTHON_PACKAGES[@]}" ocl-icd-libopencl1 xz-utils
  if [[ $python =~ ^3\.[0-9]+$ ]]; then
    python=$(need_conda "python=$python" pip)/bin/python
  fi
  have "$python" || die "there is no Python at '$python'"

  SCRATCH=$(mktemp -d)
  trap 'rm -rf "$SCRATCH"' EXIT
  lay_out_gpu_pack "$SCRATCH/weft-gpu" "$python" "$wheel"
  tar --create --owner=0 --group=0 --file "$SCRATCH/pack.tar" -C "$SCRATCH" weft-gpu
  bytes=$(stat --format=%s "$SCRATCH/pack.tar")
  ((bytes < GPU_PACK_MOST_BYTES)) || die "the pack has $bytes bytes, and the limit is $GPU_PACK_MOST_BYTES"
  mkdir -p "$(dirname "$archive")" && mv "$SCRATCH/pack.tar" "$archive"
  say "packed $bytes bytes; on the GPU's machine: tar xf $(basename "$archive") && weft-gpu/run"
  echo "$archive"
}
