#!/usr/bin/env bash
# Fails if a released flag, choice or JSON key has gone. New ones may come; none of these may be
# taken out. Usage: released_interface.sh PROGRAM, from the project's root.
set -euo pipefail

source tests/tagger/released_setup.sh

# lists WHAT NAMES...: each name is a line of stdin.
lists() {
  local missing
  missing=$(comm -13 <(sort -u) <(printf '%s\n' "${@:2}" | sort -u))
  [[ -z $missing ]] && return
  echo "$1 no longer has: ${missing//$'\n'/ }" >&2
  return 1
}

# takes COMMAND FLAGS...: a flag with choices is given as --flag=choice.
takes() {
  "$tagger" "$1" --help | awk '/^ +-/ {
    for (i = 1; $i ~ /^-/; i++) { sub(/,$/, "", $i); print $i }
    count = split($i, choices, "|")
    for (j = 1; j <= count; j++) print $(i - 1) "=" choices[j]
  }' | lists "$@"
}

# has_keys WHAT PATHS...: of the JSON on stdin, as in entities.f1. A list's items share its path.
has_keys() {
  grep -oP '"([^"\\]|\\.)*":?|[{}]' | awk '
    $0 == "{" { depth++; path[depth] = depth > 1 ? path[depth - 1] key[depth - 1] "." : "" }
    $0 == "}" { depth-- }
    /":$/ { key[depth] = substr($0, 2, length($0) - 3); print path[depth] key[depth] }
  ' | lists "$@"
}

device=(--device --tf32 --cudnn --threads)
input=(--input-format={conllu,columns} --word-column --tag-column)
takes train "${device[@]}" "${input[@]}" \
  --train --dev --out --from --vectors --max-vectors --metrics --curves --seed --resume --config \
  --distributed --preset={default,accurate,reference-{cnn,bilstm,transformer},bigru,birnn} \
  --column={upos,xpos,ner} --{,no-}{crf,residual,keep-best,average,lazy-rows} \
  --features --normalization={nfc,none} --encoder={cnn,lstm,gru,rnn,transformer} \
  --width --mix-pieces --depth --convolutions --window --pieces --hidden --heads \
  --epochs --batch-size --patience --optimizer={adam,radam,sgd} --schedule={constant,linear,cosine} \
  --rate --warmup --beta1 --beta2 --decay --table-decay --clip --label-smoothing --joint \
  --{,recurrent-,word-,rare-,feature-,case-}dropout
takes tag "${device[@]}" "${input[@]}" --input-format={text,raw} \
  --model --output-format={conllu,columns,jsonl} --probabilities --runners-up --batch-size
takes eval "${device[@]}" "${input[@]}" --model --json --confusions
takes info --model --json
takes import-spacy --out --component
[[ $("$tagger" --version) =~ ^autodiff-tagger\ [0-9]+\.[0-9]+\.[0-9]+$ ]]

model=$files/entities.safetensors
score=(words correct accuracy unseen_{words,correct,accuracy}
  entities.{support,guessed,correct,precision,recall,f1})
"$tagger" eval --model "$model" --json "$files/dev.conllu" |
  has_keys "eval --json" "${score[@]}" column confusions.{gold,guess,count,examples} \
    {entity_types.LOC,tags.O}.{support,guessed,correct,precision,recall,f1}

"$tagger" info --json "$model" | tee "$work/info" |
  has_keys "info --json" format column weights bytes tags provenance layers \
    architecture.{features,normalization,encoder,width,mix-pieces,depth,dropout,crf} \
    architecture.{convolutions,pieces,window}
grep -qF '"format": 1,' "$work/info"

(echo '# sent_id = first' && cat "$files/dev.conllu") |
  "$tagger" tag --model "$model" --output-format jsonl --runners-up 1 |
  has_keys "jsonl" line id words spaces tags probabilities runners_up.{tag,probability}

"$tagger" train --train "$files/train.conllu" --dev "$files/dev.conllu" --out "$work/model" \
  --column ner --features shape --width 2 --depth 0 --epochs 1 --metrics - 2>"$work/log" |
  has_keys "--metrics" epoch loss learning_rate seconds words_per_second best "${score[@]/#/dev.}"

for name in features cnn entities; do
  "$tagger" tag --model "$files/$name.safetensors" --runners-up 1 "$files/dev.conllu"
done | cut -f 10 | grep -oP '\w+(?==)' | lists MISC NER {Upos,Xpos,Ner}{Prob,RunnersUp}
