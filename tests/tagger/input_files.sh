#!/usr/bin/env bash
# Gives each command the files in inputs/. Usage: input_files.sh PROGRAM, from the project's root.
set -euo pipefail

tagger=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'echo "failed at line $LINENO" >&2' ERR
cp tests/tagger/inputs/* "$work"
cd "$work"

# has TEXT FILE
has() {
  grep -qF -- "$1" "$2" && return
  echo "expected '$1', got: $(cat "$2")" >&2
  return 1
}

# learns FILE COLUMN TAGS SIZE [FLAGS...]: the model is FILE.model.
learns() {
  local network=(--features lower --width 16 --depth 0)
  if [[ ${5:-} == --from ]]; then network=(); fi
  rm -f "$1".model*
  "$tagger" train --train "$1" --out "$1.model" --epochs 40 --rate 0.05 --table-decay 0 \
    --{word,rare,feature,case}-dropout=0 --threads 1 "${network[@]}" "${@:5}" 2>log
  "$tagger" info --json "$1.model" >out
  has "\"column\": \"$2\"" out
  has "\"tags\": [\"${3// /\", \"}\"]" out
  has "$4" out
}

# prints TEXT ARGUMENTS...
prints() {
  "$tagger" "${@:2}" >out 2>log
  has "$1" out
}

# refuses MESSAGE ARGUMENTS...
refuses() {
  if "$tagger" "${@:2}" >out 2>log; then return 1; fi
  has "$1" log
}

# Without an O anywhere, a blank, a _ or a missing NER= is O, even in a sentence of nothing else.
learns blank_o.tsv ner 'B-LOC B-PER O' '2 sentences, 8 words'
entities=blank_o.tsv.model
prints 'entity F1 100.00%, precision 100.00% (4 of 4)' eval --model $entities blank_o.tsv
printf 'Anna\t_\n\nBen\tB-PER\n' >underscore.tsv
printf '1\t%s\t_\t_\t_\t_\t_\t_\t_\t%s\n\n' Anna _ Ben NER=B-PER >missing.conllu
for file in underscore.tsv missing.conllu; do
  learns $file ner 'B-PER O' '2 sentences, 2 words' --column ner
  prints 'precision 50.00% (1 of 2)' eval --model $entities $file
done
printf '\nlikes\tO\n' >>underscore.tsv
learns underscore.tsv ner 'B-PER O' '2 sentences, 2 words'
prints 'precision 100.00% (1 of 1)' eval --model $entities underscore.tsv

learns header.tsv ner 'B-LOC B-PER O' '1 sentences, 8 words'
learns header.csv ner 'B-LOC B-PER O' '1 sentences, 3 words'
learns header_id.tsv ner 'B-LOC B-PER O' '2 sentences, 5 words'
has "reading header_id.tsv: a table with tabs and a header on line 1; words in column 'word', ner tags in column 'ner'" log
learns spreadsheet.csv ner 'B-LOC B-PER O' '2 sentences, 8 words'
prints '"words": ["Anna", "said", "\"", "yes", "\"", ";"]' tag --model $entities --output-format jsonl spreadsheet.csv
[[ $(wc -l <log) == 1 ]]
learns sentence_column.csv ner 'B-per O' '2 sentences, 4 words'
"$tagger" tag --model sentence_column.csv.model <sentence_column.csv >out 2>log
cmp out sentence_column.csv
learns sentence_column.csv xpos 'NN NNP VBD' '2 sentences, 4 words' --column xpos
learns tokens.jsonl ner 'B-PER O' '1 sentences, 2 words' --labels O,B-PER
refuses --labels eval --model $entities tokens.jsonl
prints '{"id":"0","tokens":["Anna","left"],"ner_tags":["B-PER", "O"]}' tag --model tokens.jsonl.model tokens.jsonl
learns misc_name.conllu ner 'B-PER O' '1 sentences, 2 words' --misc-key name
refuses "--misc-key 'name'" eval --model $entities misc_name.conllu
"$tagger" tag --model misc_name.conllu.model --misc-key name misc_name.conllu | cmp - misc_name.conllu
printf 'word,tag\ncaf\xE9,B-LOC\nand,O\n' >excel.csv
refuses --encoding tag --model $entities excel.csv
prints café, tag --model $entities --encoding windows-1252 excel.csv

# A column of another kind is neither overwritten nor learnt as UPOS.
learns misc_name.conllu upos 'PROPN VERB' '2 words'
upos=misc_name.conllu.model
"$tagger" tag --model $upos four_columns.txt 2>log | grep . | cut -d ' ' -f 1-4 | cmp - four_columns.txt
prints $'Anna\tNNP\tB-PER' tag --model $entities word_pos.tsv
"$tagger" tag --model $entities id_word_pos_ner.tsv 2>log | grep . | cmp - id_word_pos_ner.tsv
prints $'\tNNP\t_\t_\t_\t_\tNER=B-PER' tag --model $upos --output-format conllu four_columns.txt
refuses 'no column has upos tags' train --train four_columns.txt --column upos --out new
refuses "'B-LOC' is no UPOS tag" train --train four_columns.txt --column upos --tag-column 4 --out new
refuses 'no column has upos tags' eval --model $upos penn_tags.tsv
learns penn_tags.tsv xpos 'CD NNP SYM VBZ' '5 words' --from $upos

# Prose is not taken for a table.
for file in transcript.txt caps.txt; do
  "$tagger" tag --model $upos --output-format columns $file 2>log | cut -f 1 | tr -d '\n' >out
  tr -d ' \t\n' <$file | cmp - out
done

# Entities are scored by span in any spelling, which need not be the model's.
learns io_tags.tsv ner 'LOC O PER' '7 words'
prints 'F1 100.00%, precision 100.00% (2 of 2)' eval --model io_tags.tsv.model io_tags.tsv
learns untyped.tsv ner 'B I O' '6 words'
prints 'F1 100.00%, precision 100.00% (2 of 2)' eval --model untyped.tsv.model untyped.tsv
for spelling in 's/B-/B_/' 's/B-\(...\)/\1-B/' 's/B-.../\L&/'; do
  sed "$spelling" header.tsv >spelled.tsv
  "$tagger" train --train spelled.tsv --dev spelled.tsv --out spelled --features lower --epochs 1 2>log
  has 'entity F1' log
  prints 'F1 100.00%, precision 100.00% (2 of 2)' eval --model header.tsv.model spelled.tsv
done

documents=(tag --model "$entities" docstart_no_blank.conll --output-format)
[[ $("$tagger" "${documents[@]}" conllu 2>log | grep -c '^# newdoc$') == 2 ]]
[[ $("$tagger" "${documents[@]}" jsonl 2>log | grep -c '"newdoc": true') == 2 ]]
[[ $("$tagger" "${documents[@]}" columns 2>log | awk -v RS= '/^-DOCSTART-/ { n++ } END { print n }') == 2 ]]

cp header.tsv own.tsv
for path in own.tsv -; do
  # shellcheck disable=SC2094
  "$tagger" tag --model $entities $path <own.tsv >>own.tsv 2>log && exit 1
  has 'the input is also the output' log
done
cmp own.tsv header.tsv
