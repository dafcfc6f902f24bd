#!/usr/bin/env bash
# Takes untokenized text and several files through the commands.
# Usage: raw_text.sh PROGRAM, from the project's root.
set -euo pipefail

tagger=$(realpath "$1")
sample=$PWD/examples/tagger/sample
old_model=$PWD/tests/tagger/format-1.safetensors
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'echo "failed at line $LINENO" >&2' ERR
cp tests/tagger/inputs/*.txt "$work"
cd "$work"

# is EXPECTED: stdin.
is() {
  local got
  got=$(cat)
  [[ $got == "$1" ]] && return
  echo "expected '$1', got '$got'" >&2
  return 1
}

# words MODEL ARGUMENTS...: with '|' between words, and "; " after each sentence.
words() {
  "$tagger" tag --output-format columns --model "$@" 2>log |
    awk -F '\t' 'NF == 0 { printf "; "; mark = ""; next } { printf "%s%s", mark, $1; mark = "|" }'
}

# sentence TOKEN...: CoNLL-U, where + follows a token without a space, and au=à,le is two words.
sentence() {
  local id=1 token misc parts part
  for token; do
    misc=_
    [[ $token != *+ ]] || misc=SpaceAfter=No
    token=${token%+}
    IFS=, read -ra parts <<<"${token#*=}"
    if [[ $token == *=* ]]; then
      printf '%d-%d\t%s\t_\t_\t_\t_\t_\t_\t_\t%s\n' $id $((id + 1)) "${token%=*}" $misc
      misc=_
    fi
    for part in "${parts[@]}"; do
      printf '%d\t%s\t%s\tX\t_\t_\t_\t_\t_\t%s\n' $((id++)) "$part" "${part,,}" $misc
    done
  done
  echo
}

for name in Lee Kim Nora Smith Ada Cruz Wu Diaz Bell Ford Hall King; do
  sentence I "don't=do,n't" think Dr. $name "can't=ca,n't" swim+ .
  sentence "It's=It,'s" in the park+ .
  sentence "We're=We,'re" sure "$name's=$name,'s" dog "wasn't=was,n't" in the U.S. now+ .
done >english.conllu
for noun in homme ami avion hôtel oiseau arbre été or âne œuf an air; do
  sentence "L'+" $noun "qu'+" il a vu au=à,le marché "n'+" est pas "l'+" $noun du=de,le maire+ .
done >french.conllu

"$tagger" train --train english.conllu french.conllu --column all --out model --epochs 12 \
  --batch-size 4 --features lower,shape --width 16 --depth 0 --threads 1 2>log
"$tagger" info --json model | grep -oP '"(format|column|splitter)": [^,]+' | paste -s -d ' ' |
  is '"format": 2 "column": "upos" "splitter": true'

words model english.txt |
  is "I|do|n't|think|Dr.|Smith|'s|dog|ca|n't|swim|.; It|'s|in|the|U.S.|now|.; "
is "reading english.txt: running text" <log
words model apostrophes.txt |
  is "We|'re|sure|Nora|'s|bike|was|n't|here|.; We|’re|sure|Nora|’s|bike|was|n’t|here|.; "
words model french.txt | is "L'|homme|qu'|il|a|vu|à|le|marché|n'|est|pas|l'|ami|de|le|maire|.; "

# Curly quotes change nothing but the words.
tags() { "$tagger" tag --model model --input-format raw --probabilities | grep -v '^#' | cut -f 3-; }
sed "s/'/’/g" french.txt | tags | is "$(tags <french.txt)"

# A model without a splitter says so once, however many files there are.
words "$old_model" --input-format lines headings.txt english.txt | tr -cd ';' | is ';;;;;'
grep -c "has not learnt to split text" log | is 1
"$tagger" train --train english.conllu --preset reference-cnn --epochs 1 --out plain --depth 0 2>log
"$tagger" info --json plain | grep -oP '"(format|splitter)": [^,]+' | paste -s -d ' ' |
  is '"format": 1 "splitter": false'

# Each of several files is a document, and no two sentences have one id.
"$tagger" tag --model model english.txt french.txt 2>log | grep -E '^# (newdoc|sent_id)' |
  cut -d ' ' -f 2- | paste -s -d ',' |
  is "newdoc id = english.txt,sent_id = 1-1,sent_id = 1-2,newdoc id = french.txt,sent_id = 2-1"
if "$tagger" tag --model model english.txt missing.txt >out 2>log; then false; fi
is "" <out
is "autodiff-tagger: missing.txt: cannot open: No such file or directory" <log

# Tagging the output again leaves nothing of the first run's probabilities, and adds no column.
for format in columns jsonl; do
  "$tagger" tag --model model --output-format $format --runners-up 2 english.txt >ranked 2>log
  "$tagger" tag --model model --input-format $format ranked 2>log | is "$(
    "$tagger" tag --model model --output-format $format english.txt 2>log | sed 's/, "tags": [^]]*]//'
  )"
done

printf 'word,upos\nDucks,X\n' >table.csv
"$tagger" tag --model model table.csv french.txt 2>log | sed -n 1p | is $'1\tDucks\tducks\tX\t_\t_\t_\t_\t_\t_'
printf 'train = english.conllu\ntrain = french.conllu\nepochs = 1\ndepth = 0\n' >both.toml
"$tagger" train --config both.toml --out both 2>log
"$tagger" info both | grep -c '48 sentences, 564 words' | is 1

# A pipe is answered while it is still open.
coproc "$tagger" tag --model model --json --batch-size 1 2>log
for line in 1 2; do
  echo "It's in the park." >&"${COPROC[1]}"
  read -r -t 60 answer <&"${COPROC[0]}"
  [[ $answer == "{\"line\": $line, "*'"lemma": ["it", '* ]]
done
input=${COPROC[1]}
exec {input}>&-
wait

"$tagger" eval --model model --json english.conllu french.conllu | grep -oP '"words": \d+' | uniq |
  is '"words": 564'
"$tagger" eval --model model --raw --json english.conllu french.conllu |
  grep -oP '"\w+": {"support": \d+' | cut -d '"' -f 2,5 | tr -d '"' | paste -s -d ' ' |
  is "tokens: 468 sentences: 48 words: 564 upos: 564 lemmas: 564"
"$tagger" eval --model "$old_model" --raw "$sample/dev.conllu" 2>log | grep -q '^Sentences  *60 '
