#!/usr/bin/env bash
# Checks that includes point one way, as docs/architecture.md says. Run it in the repository's root.
set -euo pipefail

# The level of a path below include/autodiff/ or src/. A file may include its own and lower ones.
level_of() {
  case $1 in
    core/* | version.hpp | detail/tensor_block.* | detail/watch.* | detail/xtensor_*) level=1 ;;
    kernels/* | cpu/* | cuda/* | ops/check.* | ops/accumulate.*) level=2 ;;
    tape/* | detail/tape_link.* | detail/op_runner.* | detail/recorded_op.*) level=3 ;;
    detail/differentiate.* | detail/compiled.*) level=3 ;;
    ops/* | detail/operands.*) level=4 ;;
    transforms/* | compile/* | layers/* | optim/* | detail/option.*) level=5 ;;
    io/* | detail/batch_plan.* | testing* | xtensor.hpp) level=6 ;;
    distributed*) level=7 ;;
    mpi* | autodiff.hpp) level=8 ;;
    *) echo "$1 has no level in $0" >&2 && exit 1 ;;
  esac
}

# The same for a path below src/tagger/.
level_in_tagger() {
  case $1 in
    common.hpp | files/*) level=1 ;;
    model/*) level=2 ;;
    splitter/*) level=3 ;;
    scoring/* | spacy/*) level=5 ;;
    metrics/*) level=6 ;;
    training/*) level=7 ;;
    *) level=4 ;;
  esac
}

# Whether file $1 may include $2, which starts with autodiff/ if it is public.
allowed() {
  local from=${1#include/autodiff/} to=${2#autodiff/} level own
  from=${from#src/}
  case $1:$2 in
    # Text, the encoders, the tagger and its command line each stand on those before, and on the public API.
    src/text/*:text/* | src/tagger/*:text/*) return 0 ;;
    src/tagger/*:tagger/*)
      level_in_tagger "${from#tagger/}" && own=$level
      level_in_tagger "${to#tagger/}"
      ((level <= own))
      return
      ;;
    src/pretrained/*:text/* | src/pretrained/*:pretrained/* | src/tagger/*:pretrained/*) return 0 ;;
    src/pretrained/*:autodiff/pretrained.hpp | src/tagger/*:autodiff/pretrained.hpp) return 0 ;;
    examples/*:autodiff/pretrained.hpp) return 0 ;;
    *:pretrained/* | *:autodiff/pretrained.hpp) return 1 ;;
    examples/tagger/*:text/* | examples/tagger/*:tagger/*) return 0 ;;
    examples/tagger/*:cli/* | examples/tagger/*:report/*) return 0 ;;
    src/tagger/*:autodiff/tagger.hpp | examples/*:autodiff/tagger.hpp) return 0 ;;
    *:text/* | *:tagger/* | *:autodiff/tagger.hpp) return 1 ;;
    src/text/* | src/pretrained/* | src/tagger/* | examples/* | include/autodiff/tagger.hpp:* | \
      include/autodiff/pretrained.hpp:*)
      [[ $2 == autodiff/* && $2 != autodiff/detail/* ]]
      return
      ;;
    include/*:autodiff/* | src/*) ;;
    *) return 1 ;;
  esac
  case $from:$to in
    layers/*:optim/* | optim/*:layers/*) return 1 ;;
    cpu/*:cuda/* | cuda/*:cpu/* | kernels/*:cpu/* | kernels/*:cuda/*) return 1 ;;
    kernels/*:ops/* | cpu/*:ops/* | cuda/*:ops/*) return 1 ;;
  esac
  level_of "$from" && own=$level
  level_of "$to"
  # The tape finds a sparse gradient's rows with it.
  [[ $1:$2 != src/tape/gradient.cpp:autodiff/ops/arithmetic.hpp ]] || return 0
  ((level <= own))
}

checked=0
status=0
while read -r file included; do
  ((++checked))
  allowed "$file" "$included" || { echo "$file may not include $included" && status=1; }
done < <(grep -rHE '^#include ("|<autodiff/)' include src examples |
  sed -E 's/:#include .([^">]+).*/ \1/')
echo "$checked includes checked"
((checked > 0)) && exit "$status"
