#!/usr/bin/env bash
# Takes a tiny pretrained encoder, and 8-bit models, through the commands.
# Usage: pretrained.sh PROGRAM, from the project's root.
set -euo pipefail

tagger=$(realpath "$1")
sample=$PWD/examples/tagger/sample
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'echo "failed at line $LINENO" >&2' ERR
cp -r tests/pretrained/tiny/{bert,distilbert} "$work"
cd "$work"

# refused STATUS MESSAGE ARGUMENTS...
refused() {
  local status=0
  "$tagger" "${@:3}" >/dev/null 2>log || status=$?
  [[ $status == "$1" ]] && grep -qF -- "$2" log
}

# correct MODEL FLAGS...
correct() {
  [[ $("$tagger" eval --json --model "$@" "$sample/dev.conllu") =~ \"correct\":\ *([0-9]+) ]]
  echo "${BASH_REMATCH[1]}"
}

data=(--train "$sample/train.conllu")
"$tagger" train "${data[@]}" --pretrained distilbert --column all --epochs 4 --rate 0.003 --out model 2>log
refused 2 '--preset does not go with' train "${data[@]}" --pretrained bert --preset accurate --out x
refused 2 '--preset does not go with' train "${data[@]}" --from model --preset default --out x
refused 2 'which --from takes' train "${data[@]}" --pretrained bert --from model --out x
refused 1 'no such folder' train "${data[@]}" --pretrained ./missing --out x
refused 1 'is no DistilBertForTokenClassification' import-transformer distilbert --out x
refused 1 'see import-transformer' tag --model bert
[[ ! -e x && ! -e x.checkpoint ]]

# The model is one file.
rm -r distilbert
words=$(grep -cE '^[0-9]+\s' "$sample/dev.conllu")
exact=$(correct model)
((exact > words * 6 / 10))
"$tagger" tag --model model --input-format raw <<<"The dog is here. It barks." | grep -c '^# text' | grep -qx 2
"$tagger" train "${data[@]}" --from model --epochs 1 --out further 2>log
"$tagger" info further >described
grep -qE 'preset +pretrained' described
(($(correct further) > exact - words / 50))

# A sentence of many windows.
"$tagger" import-transformer bert --out imported 2>log
seq -s ' ' 3000 | "$tagger" tag --model imported --input-format text --output-format columns >long
(($(grep -cE '^[0-9]+\s(O|[BI]-PER)$' long) == 3000))
"$tagger" tag --model imported --json <<<"Dr. Lee's dog." 2>log | grep -qF '["Dr.", "Lee", "'"'s"'", "dog", "."]'

"$tagger" train "${data[@]}" --epochs 2 --no-split --out cnn 2>log
for model in model cnn; do
  "$tagger" quantize --model $model --out small
  (($(correct small) > $(correct $model) - words / 50))
  "$tagger" tag --model $model --int8 --probabilities "$sample/dev.conllu" >batched
  "$tagger" tag --model small --batch-size 1 --probabilities "$sample/dev.conllu" | cmp - batched
done
(($(wc -c <small) < $(wc -c <cnn) / 3))
refused 2 'would be lost' quantize --model cnn --out ./cnn
