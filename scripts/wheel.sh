# Builds the Python package's wheel. Sourced by ./dev.

WHEEL_PLATFORM=manylinux_2_34_x86_64

# Prints the path of the wheel for the interpreter $1, which it builds in the folder $2.
build_wheel() (
  local venv scratch
  venv=$(need_venv wheel "$1") || exit
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  # Built here first, its objects are kept for next time.
  WEFT_PYTHON=$venv/bin/python build_quietly //python:weft/_native.so || exit
  cd "$ROOT"
  "$venv/bin/hatchling" build --target wheel --directory "$scratch/bare" &>"$scratch/log" ||
    die "could not pack the wheel: $(cat "$scratch/log")"
  # This copies in the shared libraries that a manylinux system may lack, under private names.
  PATH=$venv/bin:$PATH auditwheel repair --plat "$WHEEL_PLATFORM" --only-plat \
    --wheel-dir "$scratch/whole" "$scratch"/bare/*.whl 2>"$scratch/log" ||
    die "auditwheel refused the wheel: $(cat "$scratch/log")"
  "$venv/bin/python" -P scripts/check_wheel.py "$scratch"/whole/*.whl || exit
  mkdir -p "$2" && cp "$scratch"/whole/*.whl "$2" && echo "$2/$(ls "$scratch/whole")"
)

command_wheel() {
  local usage="usage: ./dev wheel [FOLDER] [--python PATH], or ./dev wheel --check [ROUTE...]"
  local folder=$ROOT/dist python=python3
  need_packages "${BUILD_PACKAGES[@]}" "${PYTHON_PACKAGES[@]}"
  if [[ ${1:-} == --check ]]; then
    check_installs "${@:2}"
    return
  fi
  while (($# > 0)); do
    case $1 in
      --python) python=${2:-} && shift ;;
      --python=*) python=${1#*=} ;;
      -*) die "$usage" ;;
      *) folder=$(realpath --canonicalize-missing "$1") ;;
    esac
    shift || die "$usage"
  done
  have "$python" || die "there is no Python at '$python'"
  build_wheel "$python" "$folder"
}
