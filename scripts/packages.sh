# shellcheck shell=bash
# Installs the system packages that a command lacks.

is_installed() {
  [[ $(dpkg-query --show --showformat='<${db:Status-Status}>' "$1" 2>/dev/null) == *'<installed>'* ]]
}

install_packages() {
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  local by_hand="as root, run: apt-get install $*"
  if [[ $(id -u) != 0 ]]; then
    have sudo || die "packages are missing, and so is sudo; $by_hand"
    apt=(sudo "${apt[@]}")
  fi
  say "Installing with apt: $*"
  # One unreachable repository fails the update, but need not fail the installation.
  "${apt[@]}" update >&2 || say "The package lists could not all be updated"
  "${apt[@]}" install --yes --no-install-recommends "$@" >&2 ||
    die "the installation failed; $by_hand"
}

# require_packages NAME...: by their names in Debian.
require_packages() {
  if ! have apt-get || ! have dpkg-query; then
    say "There is no apt here. This step needs your system's equivalents of: $*"
    return
  fi
  local package missing=()
  for package in "$@"; do
    is_installed "$package" || missing+=("$package")
  done
  if ((${#missing[@]} > 0)); then install_packages "${missing[@]}"; fi
}

# require_venv FOLDER PACKAGE...: a Python environment with those packages from PyPI.
require_venv() {
  if [[ -e $1/installed ]] && "$1/bin/python" -c '' 2>/dev/null; then return; fi
  require_packages python3-venv
  say "Installing in $1: ${*:2}"
  python3 -m venv --clear "$1"
  "$1/bin/pip" install --quiet --disable-pip-version-check "${@:2}"
  touch "$1/installed"
}
