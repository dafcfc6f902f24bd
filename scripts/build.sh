# shellcheck shell=bash
# Builds and tests the CMake presets.

build_packages=(
  g++ cmake ninja-build ccache libxtensor-dev libxtensor-blas-dev libopenblas-dev libhwy-dev
  libtbb-dev libfmt-dev nlohmann-json3-dev zlib1g-dev libcli11-dev libicu-dev catch2
  libboost-context-dev libcsv-dev libmsgpack-cxx-dev
)
if [[ ${AUTODIFF_MPI:-} != OFF ]]; then build_packages+=(libopenmpi-dev openmpi-bin); fi

# The cores that this process may use, within its container's quota.
usable_cores() {
  local cores quota period
  cores=$(env -u OMP_NUM_THREADS nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
  if read -r quota period 2>/dev/null </sys/fs/cgroup/cpu.max && [[ $quota != max ]]; then
    quota=$(((quota + period - 1) / period))
    cores=$((quota < cores ? quota : cores))
  fi
  echo "$cores"
}

# Megabytes of available memory, within the container's limit; nothing if that is unknown.
usable_memory() {
  {
    awk '/^MemAvailable:/ { print int($2 / 1024) }' /proc/meminfo
    cat /sys/fs/cgroup/memory.max /sys/fs/cgroup/memory/memory.limit_in_bytes |
      awk '/^[0-9]+$/ { printf "%.0f\n", $1 / 1048576 }' || true
  } 2>/dev/null | sort -n | sed -n 1p
}

job_count() {
  local megabytes_per_job=1500 jobs memory
  jobs=$(usable_cores)
  memory=$(usable_memory)
  if [[ -n $memory ]] && ((memory / megabytes_per_job < jobs)); then
    jobs=$((memory / megabytes_per_job))
  fi
  echo "${CMAKE_BUILD_PARALLEL_LEVEL:-$((jobs > 0 ? jobs : 1))}"
}

# build PRESET [OPTIONS OF cmake --build]
# A newer compiler's warnings must not stop a user's build, so they are errors only if CI is set.
build() (
  local preset=$1 werror=OFF cuda=()
  if [[ -n ${CI:-} ]]; then werror=ON; fi
  if [[ $preset == release || $preset == shared ]]; then cuda=(-DAUTODIFF_CUDA="${AUTODIFF_CUDA:-AUTO}"); fi
  require_packages "${build_packages[@]}"
  cd "$root" || exit
  say "Building ($preset)"
  cmake --preset "$preset" -DAUTODIFF_WERROR="$werror" "${cuda[@]}" \
    -DAUTODIFF_MPI="${AUTODIFF_MPI:-AUTO}" --log-level=WARNING >/dev/null
  cmake --build --preset "$preset" --parallel "$(job_count)" "${@:2}" >&2
)

build_and_test() (
  local preset=$1 folders=("${@:2}") targets=() chosen=()
  if ((${#folders[@]} > 0)); then
    targets=(--target "${folders[@]/#/test-}")
    chosen=(--tests-regex "^($(IFS='|' && echo "${folders[*]}"))\$")
  fi
  build "$preset" "${targets[@]}"
  cd "$root" || exit
  ctest --preset "$preset" --no-tests=error --parallel "$(job_count)" "${chosen[@]}"
)
