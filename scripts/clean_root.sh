# shellcheck shell=bash
# Runs the README's two commands in a minimal Debian 12, which has nothing but what ./dev installs.

clean_root=$cache/clean-root
clean_suite=bookworm

# Whatever the command mounts or leaves running is in namespaces of its own, and ends with it.
isolated() {
  unshare --mount --pid --fork --kill-child "$@"
}

# in_clean_root COMMAND...: only the proxy settings and the number of jobs go in with it.
in_clean_root() {
  local name variables=(HOME=/root PATH=/usr/sbin:/usr/bin CMAKE_BUILD_PARALLEL_LEVEL="$(job_count)")
  for name in http_proxy https_proxy no_proxy; do
    if [[ -v $name ]]; then variables+=("$name=${!name}"); fi
  done
  # shellcheck disable=SC2016  # The inner shell expands them.
  isolated sh -ec 'mount -t proc proc "$1/proc"; mount --rbind /dev "$1/dev"; exec chroot "$@"' sh \
    "$clean_root" env --ignore-environment "${variables[@]}" "$@"
}

# It takes its packages from this machine's mirror if that has the suite, or else from debootstrap's.
create_clean_root() {
  local mirror proxy=${http_proxy:-}
  # shellcheck disable=SC2016  # apt expands it.
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' "Codename: $clean_suite" | sed -n 1p)
  eval "$(apt-config shell proxy Acquire::http::Proxy)"
  if [[ -n $proxy ]]; then export http_proxy=$proxy; fi
  say "Making a minimal Debian in $clean_root"
  remove_clean_root
  mkdir -p "$clean_root"
  isolated debootstrap --variant=minbase "$clean_suite" "$clean_root" ${mirror:+"$mirror"} >&2
  cp /etc/hosts "$clean_root/etc/"
}

remove_clean_root() {
  rm -rf --one-file-system "$clean_root"
}

# A root in which a command failed stays, to be looked at.
test_clean_root() (
  [[ $(id -u) == 0 ]] || die "this runs debootstrap and chroot, so it must run as root"
  require_packages debootstrap git
  isolated true || die "this machine refuses to make mount and process namespaces"
  create_clean_root
  snapshot "$clean_root/tmp/autodiff.git"
  git clone --quiet "$clean_root/tmp/autodiff.git" "$clean_root/root/autodiff"
  in_clean_root env --chdir=/root/autodiff ./dev demo
  in_clean_root env --chdir=/root/autodiff ./dev test
  remove_clean_root
  say "Both commands work in a clean Debian"
)
