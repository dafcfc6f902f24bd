#!/usr/bin/env bash
# Usage: cuda_build.sh TAGGER
# A build with CUDA loads none of NVIDIA's libraries at the start, and refuses a missing GPU clearly.
set -euo pipefail
tagger=$1

fail() {
  echo "$*" >&2
  exit 1
}

if ldd "$tagger" | grep -E 'libcu|libnv'; then fail "the program links those libraries"; fi

export CUDA_VISIBLE_DEVICES=
for command in "train --train missing --out missing" "tag --model missing" "eval --model missing -"; do
  read -ra words <<<"$command"
  if said=$("$tagger" "${words[@]}" --device cuda 2>&1); then fail "$command ran without a GPU"; fi
  [[ $said == *"cuda:0 is not available: "*"NVIDIA driver"* ]] || fail "$command said: $said"
done
