# shellcheck shell=bash disable=SC2034  # The scripts that source this one use its variables.
# Places and messages for all the scripts.

root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
cache=${XDG_CACHE_HOME:-$HOME/.cache}/autodiff

say() {
  printf '==> %s\n' "$*" >&2
}

die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

have() {
  command -v "$1" >/dev/null
}

# snapshot FOLDER: makes a bare repository of the checkout as it is, with its uncommitted changes.
snapshot() {
  local git=(git --git-dir="$1" --work-tree="$root" -c user.name=snapshot -c user.email=)
  git init --quiet --bare --initial-branch=main "$1"
  "${git[@]}" add --all
  "${git[@]}" commit --quiet --no-gpg-sign --no-verify --message "The checkout as it is"
}

# Prints EWT's folder, or fails if it cannot be had.
find_ewt() {
  local beside=$root/../shared/data/ud-english-ewt
  if [[ -z ${AUTODIFF_EWT_SOURCE:-} && -d $beside ]]; then
    realpath "$beside"
  else
    "$root/scripts/fetch-ewt"
  fi
}
