# shellcheck shell=bash disable=SC2034  # The scripts that source this one use its variables.
# The program, the released files and a scratch folder, for a script whose first argument is the program.

tagger=$1
files=tests/tagger/format-1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'echo "failed at line $LINENO" >&2' ERR
