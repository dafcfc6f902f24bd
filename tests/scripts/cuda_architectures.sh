#!/usr/bin/env bash
# Usage: cuda_architectures.sh NVCC
# The user's choice of GPUs holds whenever it is made, even if it is nvcc's own default.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset CUDAARCHS

cat >"$work/CMakeLists.txt" <<END
cmake_minimum_required(VERSION 3.23)
project(choice CXX)
set(AUTODIFF_CUDA ON)
include("$PWD/cmake/Settings.cmake")
include("$PWD/cmake/Cuda.cmake")
file(WRITE "$work/used" "\${CMAKE_CUDA_ARCHITECTURES}")
file(WRITE "$work/cached" "\$CACHE{CMAKE_CUDA_ARCHITECTURES}")
END

# expect ARCHITECTURES [OPTION...]
expect() {
  cmake -S "$work" -B "$work/build" "${@:2}" >/dev/null
  [[ $(<"$work/used") == "$1" ]] || { echo "with '${*:2}': $(<"$work/used"), not $1" >&2 && exit 1; }
}

expect "75-real;80-real;90" -DCMAKE_CUDA_COMPILER="$1"
nvcc_default=$(grep -oE '^[0-9]+' "$work/cached")
expect "75-real;80-real;90"
expect "$nvcc_default" -DCMAKE_CUDA_ARCHITECTURES="$nvcc_default"
expect "$nvcc_default"
expect 86 -DCMAKE_CUDA_ARCHITECTURES=86
