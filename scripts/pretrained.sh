# shellcheck shell=bash
# Checks real pretrained models against transformers.

smallest_model=sentence-transformers/all-MiniLM-L6-v2
# One of each family, and a token classifier. They are a download of 2.9 GB.
real_models=(
  "$smallest_model" google-bert/bert-base-cased distilbert/distilbert-base-uncased
  FacebookAI/roberta-base FacebookAI/xlm-roberta-base dslim/bert-base-NER
)

# Prints the path of a Python with transformers: the benchmark's, or else a smaller one.
python_with_transformers() {
  local prefix=$cache/transformers
  if have_peers; then
    prefix=$peers
  elif [[ ! -e $prefix/installed ]]; then
    say "Installing in $prefix: PyTorch and transformers"
    rm -rf "$prefix"
    create_environment "$prefix" --quiet python=3.12 pip pytorch-cpu >&2 &&
      "$prefix/bin/python" -m pip install --quiet 'transformers==5.*' >&2 &&
      touch "$prefix/installed" || return
  fi
  echo "$prefix/bin/python"
}

# test_pretrained [MODEL...]
test_pretrained() (
  local models=("${@:-$smallest_model}") cases=$root/build/pretrained python model file
  python=$(python_with_transformers)
  build release --target test-pretrained example-fine_tune autodiff-tagger
  cd "$root" || exit
  rm -rf "$cases"
  mkdir -p "$cases"
  export HF_HUB_DISABLE_TELEMETRY=1 HF_HUB_DISABLE_PROGRESS_BARS=1
  say "Comparing with transformers: ${models[*]}, and the tiny ones"
  "$python" tests/pretrained/reference.py expect "$cases" "${models[@]}"
  cp tests/pretrained/tiny/*.{json,safetensors} "$cases"
  AUTODIFF_CASES=$cases build/bin/test-pretrained "tokenizers and models agree*"
  "$python" tests/pretrained/reference.py reload "$cases"
  say "Fine-tuning ${models[0]}"
  build/bin/example-fine_tune "${models[0]}"
  for model in "${models[@]}"; do
    [[ $model == *-NER ]] || continue
    file=$(find_ewt)/en_ewt-ud-test.conllu
    build/bin/autodiff-tagger import-transformer "$model" --out "$cases/imported"
    build/bin/autodiff-tagger tag --model "$cases/imported" --output-format jsonl "$file" |
      "$python" tests/pretrained/same_tags.py "$model"
  done
)
