#!/usr/bin/env bash
# What becomes of a job when a rank dies, is told to stop, is stuck or has other input.
# Usage: faults.sh TAGGER TEST_DISTRIBUTED, from the project's root.
set -euo pipefail

tagger=$1
tests=$2
launch=tests/distributed/launch
work=$(mktemp -d)
job=
trap '[[ -z $job ]] || kill "$job" 2>/dev/null; rm -rf "$work"' EXIT

fail() {
  echo "$*" >&2
  cat "$work/log" >&2
  exit 1
}

said() { grep -qF -- "$1" "$work/log" || fail "the log lacks '$1'"; }

must_fail() { if "$@" >"$work/log" 2>&1; then fail "succeeded: $*"; fi; }

train=("$tagger" train --distributed --train examples/tagger/sample/train.conllu --threads 1
  --width 32 --depth 1 --batch-size 4 --epochs 6 --resume)

"$launch" 2 "${train[@]}" --out "$work/unbroken" 2>"$work/log" || fail "an unbroken run failed"
[[ $(grep -c '^epoch' "$work/log") == 6 ]] || fail "each epoch should be reported once"

# signal_a_rank SIGNAL RANK MODEL: starts a job, and signals one rank after the first epoch. Returns 1
# if the job was too quick for that, and wrote its model.
signal_a_rank() {
  rm -f "$3" "$3.checkpoint"
  : >"$work/log"
  # shellcheck disable=SC2016  # each rank's own shell expands these
  "$launch" 2 bash -c 'echo $$ >"$0.${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" && exec "$@"' "$work/pid" \
    "${train[@]}" --out "$3" 2>"$work/log" >&2 &
  job=$!
  until grep -q '^epoch 1/' "$work/log" || ! kill -0 "$job" 2>/dev/null; do sleep 0.01; done
  kill "-$1" "$(<"$work/pid.$2")" 2>/dev/null
  status=0
  wait "$job" || status=$?
  job=
  [[ ! -e $3 ]]
}

# interrupt SIGNAL RANK MESSAGE...: the job must fail with those messages, and resume exactly.
interrupt() {
  local model=$work/model tries=0
  until signal_a_rank "$1" "$2" "$model"; do
    ((++tries < 5)) || fail "SIG$1 to rank $2 never stopped the job"
  done
  ((status != 0)) || fail "the job succeeded without rank $2"
  for message in "${@:3}"; do said "$message"; done

  "$launch" 2 "${train[@]}" --out "$model" 2>"$work/log" || fail "the run did not resume"
  said "resuming after"
  cmp "$model" "$work/unbroken" || fail "after SIG$1 to rank $2, the model differs"
}

OMPI_MCA_odls_base_sigkill_timeout=2 interrupt KILL 1 "--resume continues" "rank 0: gave up waiting for the other ranks"
interrupt KILL 0
interrupt TERM 1 "--resume continues"

must_fail "$launch" 1 "${train[@]}" --out "$work/other" : -n 1 "${train[@]}" --out "$work/other" --seed 1
said "rank 1 differs from rank 0 in --seed"

must_fail "$launch" 1 "${train[@]}" --out "$work/unbroken" : -n 1 "${train[@]}" --out "$work/other"
said "rank 1 differs from rank 0 in the checkpoint to resume from"

must_fail "$launch" 2 "$tests" "a rank that is stuck"
said "waited 0.5 s for the other ranks"

must_fail "$launch" 2 "$tests" "a rank that is stuck after the last call"
said "All tests passed"

must_fail "$launch" 2 "$tests" "a rank that exits"
said "rank 1 has left the job"

"$launch" 2 "$tests" "a world that outlives main" >"$work/log" 2>&1 || fail "a static World failed"
