#!/usr/bin/env bash
# Drives autodiff-tagger from outside. Usage: command_line.sh PROGRAM, from the project's root.
set -euo pipefail

tagger=$1
sample=examples/tagger/sample
work=$(mktemp -d)
trap 'jobs -p | xargs -r kill 2>/dev/null || true; rm -rf "$work"' EXIT
trap 'echo "failed at line $LINENO" >&2' ERR
model=$work/model.safetensors

# refuses STATUS MESSAGE ARGUMENTS...
refuses() {
  local status=0
  "$tagger" "${@:3}" >"$work/out" 2>"$work/error" </dev/null || status=$?
  [[ $status == "$1" ]] && grep -qF -- "$2" "$work/error" && return
  echo "${*:3}: expected status $1 and '$2', got $status and: $(cat "$work/error")" >&2
  return 1
}

# prints TEXT ARGUMENTS...
prints() {
  "$tagger" "${@:2}" >"$work/out"
  grep -qF -- "$1" "$work/out" && return
  echo "${*:2}: expected '$1', got: $(cat "$work/out")" >&2
  return 1
}

word() { printf '%s\t%s\t_\t_\t_\t_\t_\t_\t_\t_\n' "$1" "$2"; }

"$tagger" train --help >"$work/out"
grep -q reference-cnn "$work/out"

"$tagger" train --train "$sample/dev.conllu" --dev "$sample/dev.conllu" --out "$model" --epochs 2 \
  >"$work/out" 2>"$work/log"
[[ ! -s $work/out ]]
[[ $(grep -cE '^epoch ./2  loss [0-9.]+  dev accuracy [0-9.]+%  [0-9]+ words/s$' "$work/log") == 2 ]]

# Only the tag column changes, from a file or a pipe, and eval agrees with what tag wrote.
"$tagger" tag --model "$model" "$sample/dev.conllu" >"$work/tagged"
cmp <(cut -f 1-3,5- "$work/tagged") <(cut -f 1-3,5- "$sample/dev.conllu")
sed 's/$/\r/' "$sample/dev.conllu" | "$tagger" tag --model "$model" --batch-size 7 | cmp - "$work/tagged"
"$tagger" eval --model "$model" --json "$work/tagged" >"$work/out" 2>"$work/log"
[[ ! -s $work/log ]]
grep -qE '^\{"words": ([0-9]+), "correct": \1, "accuracy": 1\.0+,' "$work/out"
"$tagger" tag --model "$model" /dev/null | cmp - /dev/null

# A config file gives the same model as its flags. This one has one tag, so its guesses are known.
printf 'a\tB-X\nb\tB-X\n' >"$work/one.iob"
printf 'train = "%s"\r\nepochs = 1 # enough\r\nseed = 4\r\ncrf = false' "$work/one.iob" >"$work/config"
"$tagger" train --config "$work/config" --out "$work/one" --seed 5 --metrics /dev/stdout \
  >"$work/out" 2>&1
grep -q '^{"epoch": 1, "loss": ' "$work/out"
grep -q '^epoch 1/1' "$work/out"
"$tagger" train --train "$work/one.iob" --epochs 1 --no-crf --out "$work/same" --seed 5 2>"$work/log"
cmp "$work/one" "$work/same"
echo 'epoks = 1' >"$work/config"
refuses 2 "config:1: unknown name 'epoks'; did you mean 'epochs'?" train --config "$work/config"
refuses 1 "missing" train --config "$work/missing"

# Enough for several batches: in each copy, 2 of 4 tagged words and 1 of 2 entities are right.
printf 'a\tB-X\nc\tO\nd\t_\n\nc\tB-X\nb\tI-X\n\n%.0s' {1..1000} >"$work/gold.iob"
score=(eval --model "$work/one" "$work/gold.iob")
prints 'ner accuracy 50.00% (2000 of 4000 words)' "${score[@]}" --confusions 1
grep -qF 'entity F1 33.33%, precision 25.00% (1000 of 4000), recall 50.00%' "$work/out"
[[ $(tail -1 "$work/out") == "I-X   B-X     1000  b" ]]
prints '"unseen_words": 2000, "unseen_correct": 1000,' "${score[@]}" --json
(ulimit -f 0 && exec "$tagger" "${score[@]}" 2>&1 >"$work/out") | cat >"$work/log" && exit 1
grep -q '<stdout>: cannot write' "$work/log"
printf 'DET\tThe\nNOUN\tdog\n' >"$work/swapped.tsv"
prints 'accuracy 0.00%' eval --model "$model" --tag-column 2 "$work/swapped.tsv" 2>"$work/log"
grep -qF "swapped.tsv: 2 of 2 words have tags that the model lacks, such as 'dog'" "$work/log"
refuses 1 "has no sentences" eval --model "$model" -
word 1 a >"$work/untagged"
refuses 1 "no word has a tag in the upos column" eval --model "$model" "$work/untagged"
refuses 1 "in the ner column, only in the upos column" eval --model "$work/one" "$sample/dev.conllu"
printf 'a\tO\nb\t%01001d\n' 0 >"$work/gold.iob"
refuses 1 "gold.iob:2: a tag is longer than the limit" "${score[@]}"
printf 'a\tT%s\n' {0..10000} >"$work/gold.iob"
refuses 1 "gold.iob:10001: more than 10000 different tags" "${score[@]}" --tag-column 2

prints "Architecture" info "$model"
prints "\"bytes\": $(wc -c <"$work/one"), \"tags\": [\"B-X\"]," info --json --model "$work/one"
refuses 1 "a checkpoint, not a model" info "$model.checkpoint"
refuses 2 "one model is required" info

# Every format gives the same words the same tags, and what is written reads back.
tag() { "$tagger" tag --model "$model" "$@"; }
tag --output-format columns "$sample/dev.conllu" >"$work/tagged.tsv"
cmp <(grep . "$work/tagged.tsv") <(grep -P '^\d+\t' "$work/tagged" | cut -f 2,4)
tag --runners-up 2 "$work/tagged.tsv" | gzip >"$work/ranked.tsv.gz"
[[ $(gzip -d <"$work/ranked.tsv.gz" | awk -F '\t' 'NF { print NF }' | sort -u) == 7 ]]
tag "$work/ranked.tsv.gz" | cmp - "$work/tagged.tsv"
tag --probabilities "$sample/dev.conllu" | tee "$work/out" | tag | cmp - "$work/tagged"
grep -qE 'UposProb=[01]\.[0-9]{4}$' "$work/out"
echo 'Ducks, too.' >"$work/prose.txt"
tag --output-format jsonl "$work/prose.txt" | grep -qF '"words": ["Ducks", ",", "too", "."]'
tag --input-format text "$work/prose.txt" | grep -qP '^2\ttoo\.\t'
refuses 2 "--tag-column" tag --model "$model" --input-format raw --tag-column 2

# With a batch of one, the answer comes while the input is still open.
coproc server { "$tagger" tag --model "$model" --batch-size 1 -; }
requests=${server[1]}
{ word 1 Hello && echo; } >&"$requests"
IFS=$'\t' read -r -t 60 _ form _ tag _ <&"${server[0]}"
[[ $form == Hello && $tag != _ ]]
exec {requests}>&-
wait

# A signal stops training with a checkpoint, which only the same command resumes.
awk -v RS= 'NR == 1' "$sample/dev.conllu" >"$work/short.conllu"
endless=(train --train "$work/short.conllu" --out "$work/endless" --epochs 1000000 --resume)
for signal in INT TERM; do
  : >"$work/log"
  "$tagger" "${endless[@]}" 2>"$work/log" &
  until grep -q '^epoch' "$work/log"; do
    kill -0 $!
    sleep 0.05
  done
  refuses 1 "endless: another run is writing" "${endless[@]}"
  kill -"$signal" $!
  status=0
  wait $! || status=$?
  [[ $status == 3 && -e $work/endless.checkpoint && ! -e $work/endless ]]
  grep -q 'stopped; the same command with --resume' "$work/log"
done
grep -qE '^resuming after [1-9]' "$work/log"
refuses 1 "--seed was '0' but is now '1'" "${endless[@]}" --seed 1

{ word 1 a && word 3 b; } >"$work/broken.conllu"
before=$(cat "$model" "$model.checkpoint" | cksum)
refuses 1 "broken.conllu:2:" train --train "$work/broken.conllu" --out "$model"
refuses 1 "missing.conllu" train --train "$sample/dev.conllu" --dev "$work/missing.conllu" --out "$model"
refuses 1 "no/such" train --train "$sample/dev.conllu" --out "$work/no/such/model"
refuses 2 "--device: 'tpu' is not a device" train --train "$sample/dev.conllu" --out "$model" --device tpu
(ulimit -f 100 && refuses 1 "model.safetensors" train --train "$sample/dev.conllu" --out "$model" --epochs 1)
[[ $(cat "$model" "$model.checkpoint" | cksum) == "$before" ]]
[[ -z $(find "$work" -name '*.tmp') ]]

refuses 1 "broken.conllu:2:" tag --model "$model" "$work/broken.conllu"
refuses 1 "dev.conllu" eval --model "$sample/dev.conllu" "$sample/dev.conllu"
refuses 1 "is not a spaCy pipeline" import-spacy "$sample" --out "$work/imported"
[[ ! -e $work/imported ]]
refuses 2 "--table-decay 3 is above 1" train --train a --out b --optimizer sgd --rate 0.5
refuses 2 "--width would change the network" train --train a --out b --from c --width 9
refuses 1 "warning: --heads does nothing" train --train "$work/missing" --out "$model" --heads 2
echo 'epochs = 1' >"$work/config"
refuses 1 "overwrite" train --train "$sample/dev.conllu" --config "$work/config" --out "$work/config"
cp "$sample/dev.conllu" "$work/corpus"
# shellcheck disable=SC2094  # that is the mistake
refuses 1 "corpus: will not overwrite" train --train - --out "$work/corpus" <"$work/corpus"
refuses 1 "/dev/fd/0: cannot write" train --train - --out "$model" --metrics /dev/fd/0 <"$work/corpus"
refuses 1 "corpus: will not overwrite" import-spacy "$sample" --out "$work/corpus"
cmp "$sample/dev.conllu" "$work/corpus"
refuses 2 "--preset" train --train a --out b --preset huge
refuses 2 "--epochs" train --train a --out b --epochs 0
refuses 2 "--seed" train --train a --out b --seed -1
refuses 2 "--batch-size" tag --model "$model" --batch-size 0
refuses 2 "--dev" train --train a --out b --dev ""
refuses 2 "--json: 'maybe' is neither true nor false" info a --json=maybe
refuses 2 "trian" trian
refuses 2 "subcommand"
