#!/usr/bin/env bash
# Input past each limit in the docs is refused with its cause, under a cap on memory. Most of it never
# ends, so a reader that took it all first would fail.
# Usage: limits.sh PROGRAM, from the project's root.
set -eu

source tests/tagger/released_setup.sh
memory_kib=1500000
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1

# refused CAUSE ARGUMENTS...
refused() {
  local status=0
  (ulimit -v $memory_kib && exec "$tagger" "${@:2}") >/dev/null 2>"$work/log" || status=$?
  [[ $status == [12] ]] && grep -qF -- "$1" "$work/log" && return
  echo "${*:2}: status $status, and no '$1' in: $(head -c 1000 "$work/log")" >&2
  return 1
}

# repeated COUNT TEXT: without line breaks.
repeated() { yes -- "$2" | head -n "$1" | tr -d '\n'; }
# numbered FORMAT: a line for each of 1, 2, 3...
numbered() { awk -v format="$1\n" 'BEGIN { for (;;) printf format, ++n }'; }

tag=(tag --model "$files/lstm.safetensors" --input-format)
train=(train --out "$work/model" --epochs 1 --train)
long=$(repeated 100000 a)

for format in conllu columns jsonl text raw lines; do
  tr '\0' a </dev/zero | refused 'limit of 16 MiB' "${tag[@]}" $format
done
tr '\0' a </dev/zero | gzip -1 | refused 'limit of 16 MiB' "${tag[@]}" raw
repeated 4000000 $'\xCC\x81\xCC\xA3' | refused 'limit of 1000 combining marks' "${tag[@]}" text
{ printf '{"tokens": ["' && repeated 1000000 '\u0301\u0323' && echo '"]}'; } |
  refused 'limit of 1000 combining marks' "${tag[@]}" jsonl

numbered '%d\ta\t_\tX\t_\t_\t_\t_\t_\t_' | refused 'limit of 1000000 words' "${tag[@]}" conllu
yes $'a\tNOUN' | refused 'limit of 1000000 words' "${tag[@]}" columns
repeated 8000000 'a ' | refused 'limit of 1000000 words' "${tag[@]}" text
repeated 8000000 'a ' | refused 'limit of 1000000 words' "${tag[@]}" lines
{ printf '{"tokens": [' && repeated 4000000 '"a",' && echo '"a"]}'; } |
  refused 'limit of 1000000 words' "${tag[@]}" jsonl
yes "$long"$'\tNOUN' | refused 'limit of 256 MiB' "${tag[@]}" columns
yes '# a = b' | refused 'limit of 256 MiB' "${tag[@]}" conllu
yes "$(repeated 1000 ' ')" | refused 'limit of 256 MiB' "${tag[@]}" raw

repeated 8000000 $'a\t' | refused 'limit of 1000 columns' "${tag[@]}" columns
{ printf '{' && numbered '"%d": [],' | head -n 1000000 | tr -d '\n' && echo '"tokens": []}'; } |
  refused 'limit of 1000 lists' "${tag[@]}" jsonl
{ printf 'word,upos\na,NOUN\n"' && yes a; } | refused 'quote' "${tag[@]}" columns --separator comma

numbered 'a\tT%d\n' | refused 'more than 10000 different tags' "${train[@]}" - --input-format columns --tag-column 2
echo $'a\t'"$long" | refused 'limit of 1000 bytes' "${train[@]}" - --input-format columns --tag-column 2

train+=("$files/train.conllu")
echo '100000001 2' | refused 'limit of 100000000' "${train[@]}" --vectors -
{ printf a && repeated 8000000 ' 1'; } | refused 'limit of 4096' "${train[@]}" --vectors -
refused 'limit of 1 MiB' "${train[@]}" --config <(yes '# a comment')

printf '\0\0\0\100\0\0\0\0{' >"$work/header"
truncate -s 2G "$work/header"
refused 'limit of 100000000' info "$work/header"

for file in config.json vocab.txt tokenizer_config.json; do
  rm -rf "$work/bert" && cp -r tests/pretrained/tiny/bert "$work/"
  truncate -s 2G "$work/bert/$file"
  refused 'limit of 64 MiB' import-transformer "$work/bert" --out "$work/model"
done
cp tests/pretrained/tiny/bert/* "$work/bert/"
sed -i 's/"vocab_size": 400/"vocab_size": 16000000/' "$work/bert/config.json"
refused 'weights' import-transformer "$work/bert" --out "$work/model"

mkdir "$work/spacy"
truncate -s 2G "$work/spacy/config.cfg"
refused 'limit of 1024 MiB' import-spacy "$work/spacy" --out "$work/model"
yes '# a comment' | head -c 5M >"$work/spacy/config.cfg"
refused 'limit of 4 MiB' import-spacy "$work/spacy" --out "$work/model"

[[ ! -e $work/model ]]
