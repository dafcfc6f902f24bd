#!/usr/bin/env bash
# Tries scripts/fetch-ewt on local sources. The treebank cannot be committed, so a copy of the script
# with the checksums of three small files stands in for the real one where a fetch should succeed.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'echo "failed at line $LINENO" >&2' ERR
export XDG_CACHE_HOME=$work/cache AUTODIFF_EWT_SOURCE=$work/source

mkdir "$work/source"
cp -r scripts "$work/scripts"
for part in train dev test; do
  name=en_ewt-ud-$part.conllu
  echo "$part" >"$work/source/$name"
  read -r sum _ < <(sha256sum "$work/source/$name")
  sed -i "s/^fetch $name .*/fetch $name $sum/" "$work/scripts/fetch-ewt"
done

# refuses SCRIPT MESSAGE: and keeps nothing.
refuses() {
  if "$1" 2>"$work/error"; then return 1; fi
  grep -qF "$2" "$work/error"
  [[ -z $(find "$work/cache" -type f) ]]
}

refuses scripts/fetch-ewt "damaged or another version"
AUTODIFF_EWT_SOURCE=$work/nowhere refuses "$work/scripts/fetch-ewt" "could not fetch"

folder=$("$work/scripts/fetch-ewt")
diff -r "$work/source" "$folder"

# A damaged file in the cache is fetched again, and a whole one is not.
echo spoilt >"$folder/en_ewt-ud-dev.conllu"
rm "$work/source/en_ewt-ud-train.conllu"
"$work/scripts/fetch-ewt" >/dev/null
[[ $(cat "$folder/en_ewt-ud-dev.conllu") == dev ]]
