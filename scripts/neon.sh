# shellcheck shell=bash
# Cross-compiles the op suite for 64-bit Arm, and runs it under qemu-user.

arm_root=$cache/arm64
arm_libraries=(
  libopenblas-pthread-dev libopenblas0-pthread libgfortran5 libhwy-dev libhwy1 libtbb-dev libtbb12
  libtbbmalloc2 libtbbbind-2-5 libfmt-dev libfmt9 zlib1g-dev zlib1g catch2 libxtensor-dev libxtensor-blas-dev
  xtl-dev libxsimd-dev nlohmann-json3-dev
)

# Debian's Arm packages are unpacked in the cache folder, through package lists of their own, so
# that the system gains no second architecture.
require_arm_libraries() (
  [[ -e $arm_root/unpacked ]] && exit
  have apt-get || die "the Arm libraries are Debian's, and there is no apt here"
  say "Unpacking in $arm_root: ${arm_libraries[*]}"
  mkdir -p "$arm_root"/apt/{lists/partial,cache}
  cd "$arm_root/apt" || exit
  touch status
  local package apt=(
    apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::Cache="$PWD/cache"
    -o Dir::State::lists="$PWD/lists" -o Dir::State::status="$PWD/status"
    -o APT::Sandbox::User="$(id -un)"
  )
  "${apt[@]}" update >&2 || say "The package lists could not all be updated"
  "${apt[@]}" download "${arm_libraries[@]}" >&2
  for package in ./*.deb; do dpkg-deb --extract "$package" "$arm_root"; done
  rm -r "$arm_root/apt"
  touch "$arm_root/unpacked"
)

test_neon() (
  require_packages "${build_packages[@]}" g++-aarch64-linux-gnu qemu-user
  require_arm_libraries
  cd "$root" || exit
  local libraries=$arm_root/usr/lib/aarch64-linux-gnu
  local search=$libraries:$libraries/openblas-pthread:$arm_root/lib/aarch64-linux-gnu
  say "Building (neon)"
  cmake -S . -B build-neon -G Ninja --log-level=WARNING \
    -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
    -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_CXX_FLAGS_RELEASE="-O1 -DNDEBUG" -DCMAKE_EXE_LINKER_FLAGS="-Wl,-rpath-link,$search" \
    -DCMAKE_PREFIX_PATH="$arm_root/usr" -DCMAKE_LIBRARY_PATH="${search//:/;}" \
    -DAUTODIFF_CUDA=OFF -DAUTODIFF_MPI=OFF \
    -DAUTODIFF_BUILD_TAGGER=OFF >/dev/null
  cmake --build build-neon --parallel "$(job_count)" --target test-suite >&2
  say "Running the op suite under qemu"
  qemu-aarch64 -cpu cortex-a72 -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH="$search" \
    build-neon/bin/test-suite
)
