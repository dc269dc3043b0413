# Installs the Python package by each route that the manual offers, and tries it. Sourced by ./dev.

INSTALL_ROUTES=(wheel bare editable sdist git)
BARE_PYTHONS=(3.11 3.14)

# Makes the folder $1 ready for scripts/try_install.py.
lay_out_trial() {
  mkdir -p "$1/examples"
  cp -r "$ROOT/examples/digits" "$1/examples"
  cp "$ROOT/README.md" "$ROOT/scripts/try_install.py" "$1"
}

# Gives its other arguments to `pip install`, in a new environment in the folder $1.
try_pip() (
  lay_out_trial "$1"
  cd "$1"
  unset PYTHONPATH
  python3 -m venv venv
  venv/bin/pip install --quiet --disable-pip-version-check "${@:2}"
  XDG_CACHE_HOME=$1/cache venv/bin/python try_install.py
)

install_wheel() {
  local wheel
  wheel=$(build_wheel python3 "$1")
  try_pip "$1" "$wheel"
}

# The system has only Debian's essential packages: no compiler, no OpenCL, and not even /proc.
install_bare() {
  local version python wheel mirror system=$1/system
  ((EUID == 0)) || die "debootstrap and chroot need root"
  need_packages debootstrap
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Codename: bookworm' | sed -n 1p)
  mkdir -p "$1"
  debootstrap --variant=minbase bookworm "$system" "$mirror" >/dev/null
  lay_out_trial "$system/trial"
  for version in "${BARE_PYTHONS[@]}"; do
    python=$(need_conda "python=$version" pip)
    wheel=$(build_wheel "$python/bin/python" "$1")
    cp -a "$python" "$system/opt/$version"
    # The system's own C++ library must do, and not the newer one that comes with this Python.
    rm -f "$system/opt/$version"/lib/lib{stdc++,gcc_s}.so*
    PYTHONPATH='' "$system/opt/$version/bin/python" -m pip install --quiet --root-user-action=ignore "$wheel"
    chroot "$system" /usr/bin/env -i -C /trial HOME=/root "/opt/$version/bin/python" try_install.py
  done
}

# The module stays in the checkout, where a developer's own editable install may be using it.
install_editable() { try_pip "$1" --editable "$ROOT"; }

# The copy has no .git, as a download of the source has none.
install_sdist() {
  local venv
  venv=$(need_venv wheel python3)
  mkdir -p "$1/source"
  git -C "$ROOT" archive HEAD | tar --extract --directory "$1/source"
  (cd "$1/source" && "$venv/bin/hatchling" build --target sdist --directory "$1" >/dev/null)
  try_pip "$1" "$1"/weft-*.tar.gz
}

install_git() { try_pip "$1" "git+file://$ROOT"; }

check_installs() {
  local route
  for route; do
    [[ " ${INSTALL_ROUTES[*]} " == *" $route "* ]] ||
      die "no route '$route'; choose from ${INSTALL_ROUTES[*]}"
  done
  SCRATCH=$(mktemp -d)
  trap 'rm -rf "$SCRATCH"' EXIT
  for route in "${@:-${INSTALL_ROUTES[@]}}"; do
    say "installing by the route '$route'"
    "install_$route" "$SCRATCH/$route"
  done
}
