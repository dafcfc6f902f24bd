#!/usr/bin/env bash
# Kills training at random moments, and resumes it until it ends. No epoch that was reported may be
# lost, and every run must end with the bytes of an unbroken one.
# Usage: kill_test.sh PROGRAM KILLS, from the project's root.
set -euo pipefail

tagger=$1
wanted=$2
work=$(mktemp -d)
pid=
trap '[[ -z $pid ]] || kill -KILL "$pid" 2>/dev/null; rm -rf "$work"' EXIT
RANDOM=1

fail() {
  echo "after $kills kills: $*" >&2
  cat "$work/log" >&2
  exit 1
}

# The last number that a pattern's group matches in the log, or 0.
logged() { { echo 0 && sed -nE "s/$1/\1/p" "$work/log"; } | tail -n 1; }

awk -v RS= -v ORS='\n\n' 'NR <= 200' examples/tagger/sample/train.conllu >"$work/train.conllu"
train=("$tagger" train --train "$work/train.conllu" --epochs 4 --seed 7 --resume)
kills=0 runs=0 in_save=0 signals=0
started=$(date +%s%3N)
"${train[@]}" --out "$work/unbroken" 2>"$work/log"
milliseconds=$(($(date +%s%3N) - started))

# Starts or resumes the run in run/, and sends it a signal unless that is "none".
attempt() {
  local signal=$1 delay=$((RANDOM * milliseconds / 50000))
  "${train[@]}" --out "$work/run/model" --threads $((1 + RANDOM % 2)) 2>"$work/log" &
  pid=$!
  if [[ $signal != none ]]; then
    sleep "$((delay / 1000)).$(printf %03d $((delay % 1000)))"
    kill "-$signal" "$pid" 2>/dev/null || true
  fi
  status=0
  wait "$pid" 2>/dev/null || status=$?
  pid=
}

while ((kills < wanted)); do
  rm -rf "$work/run"
  mkdir "$work/run"
  reported=0 status=1
  while ((status != 0)); do
    choices=(KILL KILL KILL KILL TERM INT)
    signal=${choices[RANDOM % 6]}
    ((kills < wanted)) || signal=none
    attempt "$signal"
    case $signal:$status in
      *:0) ;;
      KILL:137)
        ((++kills))
        if [[ -n $(find "$work/run" -name '*.tmp' -size +0) ]]; then ((++in_save)); fi
        ;;
      TERM:3 | INT:3) ((++signals)) ;;
      TERM:143 | INT:130) ! grep -q '^epoch' "$work/log" || fail "SIG$signal left no checkpoint" ;;
      *) fail "status $status after SIG$signal" ;;
    esac
    if grep -q 'resum' "$work/log"; then
      (($(logged '^resuming after ([0-9]+).*') >= reported)) || fail "epoch $reported was lost"
    fi
    latest=$(logged '^epoch ([0-9]+).*')
    reported=$((latest > reported ? latest : reported))
    if [[ -e $work/run/model || $status == 0 ]]; then
      cmp "$work/run/model" "$work/unbroken" || fail "the model differs"
    fi
  done
  cmp "$work/run/model.checkpoint" "$work/unbroken.checkpoint" || fail "the checkpoint differs"
  [[ -z $(find "$work/run" -name '*.tmp') ]] || fail "a temporary file is left"
  ((++runs))
done
echo "$kills kills ($in_save in mid-save) and $signals stops by signal:" \
  "all $runs runs gave the same bytes"
