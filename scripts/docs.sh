# shellcheck shell=bash
# The API reference, with the manual as its guide.

docs() {
  require_packages doxygen python3
  (cd "$root/scripts" && python3 -B -m reference "$root" "$root/build/docs")
  say "Open $root/build/docs/index.html"
}

test_docs() {
  docs
  bash "$root/tests/scripts/reference.sh"
}
