# Lists what Weft depends on, and installs what is missing. Sourced by ./dev.
# Messages go to standard error, since standard output is weft's own.

BUILD_PACKAGES=(
  bazel-bootstrap clang-22 lld-22 pkg-config
  libabsl-dev libboost-context-dev libcli11-dev libdlpack-dev libisl-dev liblld-22-dev libminizip-dev
  libonnx-dev libprotobuf-dev libstdc++-12-dev-arm64-cross libxxhash-dev llvm-22-dev
  nlohmann-json3-dev opencl-headers
)
TEST_PACKAGES=(
  chromium graphviz libbenchmark-dev libclang-rt-22-dev libclc-22 libgmock-dev libgtest-dev
  libonnx-testdata libz3-dev ocl-icd-libopencl1 oclgrind pocl-opencl-icd python-is-python3 qemu-user
)
LINT_PACKAGES=(clang-format-22 clang-tidy-22 git)
BENCH_PACKAGES=(libclblast1 libopenblas0-pthread ocl-icd-libopencl1 pocl-opencl-icd)
IR_BENCH_PACKAGES=(libbenchmark-dev libmlir-22-dev mlir-22-tools)
PYTHON_PACKAGES=(ca-certificates python3-dev python3-venv)
BUILDIFIER_VERSION=8.5.1

CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/weft

say() { echo "dev: $*" >&2; }
die() { say "$@" && exit 1; }
have() { command -v "$1" >/dev/null; }

is_debian_12() {
  grep -qsx 'ID=debian' /etc/os-release && grep -qsx 'VERSION_ID="12"' /etc/os-release
}

# Prints those of the named Debian packages that are not installed.
missing_packages() {
  local installed package
  installed=$(dpkg-query --show --showformat='${Package}:${db:Status-Status}\n' "$@" 2>/dev/null || true)
  for package; do
    # Any Bazel will do, and Debian's would conflict with it.
    if [[ $package == bazel-bootstrap ]] && have bazel; then continue; fi
    grep -qxF "$package:installed" <<<"$installed" || echo "$package"
  done
}

need_packages() {
  local missing as_root=()
  mapfile -t missing < <(missing_packages "$@")
  if ((${#missing[@]} == 0)); then return; fi

  if ! is_debian_12; then
    say "this is not Debian 12, so install your system's equivalents of: ${missing[*]}"
    # Other systems name their packages otherwise, so they may be there already.
    if have bazel && have clang-22; then return; fi
    die "bazel and clang-22 must be on the PATH"
  fi

  say "installing the missing packages: ${missing[*]}"
  if ((EUID != 0)); then
    have sudo || die "there is no sudo; as root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  local apt_get=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  # One unreachable source need not stop the others from being used.
  "${apt_get[@]}" update </dev/null >&2 || say "some package lists could not be updated"
  "${apt_get[@]}" install --yes --no-install-recommends "${missing[@]}" </dev/null >/dev/null ||
    die "could not install ${missing[*]}"
}

# Prints requirements/$1, and then the files that it includes.
print_requirements() {
  local included
  cat "$ROOT/requirements/$1"
  for included in $(sed -n 's/^-r //p' "$ROOT/requirements/$1"); do print_requirements "$included"; done
}

# Prints the folder of a Python environment that holds requirements/$1.txt. Its interpreter is $2,
# if that is given.
need_venv() {
  local venv=$CACHE/venvs/$1 python=${2:-python3} wanted
  if (($# > 1)); then
    venv+=-$("$python" -c 'import sys; print(sys.base_prefix, sys.version)' | cksum | cut -d' ' -f1)
  fi
  wanted=$(print_requirements "$1.txt" | cksum)
  if [[ ! -x $venv/bin/python || $(cat "$venv/installed" 2>/dev/null) != "$wanted" ]]; then
    say "installing requirements/$1.txt into $venv"
    "$python" -m venv "$venv" >&2 &&
      "$venv/bin/python" -m pip install --quiet --requirement "$ROOT/requirements/$1.txt" >&2 ||
      die "could not install requirements/$1.txt"
    echo "$wanted" >"$venv/installed"
  fi
  echo "$venv"
}

# Prints the folder of ONNX's conformance cases, which the Python environment $1 generates.
need_onnx_cases() {
  local writer=$ROOT/scripts/write_onnx_cases.py version folder
  version=$({ print_requirements test.txt && cat "$writer"; } | cksum)
  folder=$CACHE/onnx-cases/${version%% *}
  if [[ ! -d $folder ]]; then
    say "writing ONNX's cases into $folder"
    "$1/bin/python" -P "$writer" "$folder" >&2 || die "could not write ONNX's cases"
  fi
  echo "$folder"
}

# Prints the folder of an environment that holds the named packages of conda-forge.
need_conda() {
  local prefix=$CACHE/${1/=/-}
  if [[ ! -d $prefix/bin ]]; then
    have micromamba || die "put micromamba on the PATH, with which to fetch $*"
    say "installing $* into $prefix"
    micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$@" >&2 ||
      die "could not install $*"
  fi
  echo "$prefix"
}

# Prints the path of buildifier, which neither Debian 12 nor PyPI has.
need_buildifier() {
  local prefix
  if command -v buildifier; then return; fi
  prefix=$(need_conda "buildifier=$BUILDIFIER_VERSION") && echo "$prefix/bin/buildifier"
}
