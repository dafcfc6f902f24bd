# shellcheck shell=bash
# The checks behind docs/reliability.md that are more than a test program.

# Address randomisation is off, as some kernels spread memory wider than ThreadSanitizer expects.
check_threads() {
  build tsan --target test-threads
  local program=("$root/build-tsan/bin/test-threads") report
  if setarch -R true 2>/dev/null; then program=(setarch -R "${program[@]}"); fi
  export TSAN_OPTIONS=halt_on_error=1
  "${program[@]}"
  report=$("${program[@]}" '[.race]' 2>&1) || true
  [[ $report == *'ThreadSanitizer: data race'* ]] || die "a deliberate race went unnoticed"
}

kill_test() (
  build release --target autodiff-tagger
  cd "$root" || exit
  say "Killing a training run ${1:-200} times"
  bash tests/tagger/kill_test.sh build/bin/autodiff-tagger "${1:-200}"
)

check_interop() (
  require_peers
  build release --target test-io
  cd "$root" || exit
  say "Exchanging files with PyTorch and NumPy"
  export AUTODIFF_INTEROP_FOLDER=build/interop
  rm -rf "$AUTODIFF_INTEROP_FOLDER"
  "$peers/bin/python" tests/io/interop.py write "$AUTODIFF_INTEROP_FOLDER"
  build/bin/test-io '[.interop]'
  "$peers/bin/python" tests/io/interop.py check "$AUTODIFF_INTEROP_FOLDER"
)

check_large_tensors() {
  local memory
  memory=$(usable_memory)
  if ((${memory:-0} < 12000)); then
    say "Skipping tensors past 2^31 elements, which need 12 GB of free memory"
    return
  fi
  build release --target test-engine
  say "Checking tensors past 2^31 elements"
  "$root/build/bin/test-engine" '[.large]'
}
