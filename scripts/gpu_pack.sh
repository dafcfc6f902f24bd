# shellcheck shell=bash
# Packs what checks the CUDA backend on another machine: one with a GPU, but no compiler or network.

gpu_programs=(autodiff-conformance test-suite test-cuda autodiff-tagger bench-encoder_step)
gpu_pack_limit=60000000

# The C and C++ runtimes go apart, as they serve only a machine whose own are too old.
pack_libraries() {
  local pack=$1 library libc
  ldd "$pack"/bin/* | awk '/^\t/ && $(NF - 1) ~ /^\// { print $(NF - 1) }' | sort -u |
    while read -r library; do
      case ${library##*/} in
        ld-linux*) cp "$library" "$pack/runtime/loader" ;;
        libc.so* | libm.so* | libstdc++.so* | libgcc_s.so*) cp "$library" "$pack/runtime/" ;;
        *) cp "$library" "$pack/lib/" ;;
      esac
    done
  # NVIDIA's libraries ask for these, which must be of the same version as libc.
  libc=$(ldd "$pack/bin/autodiff-tagger" | awk '$1 ~ /^libc\.so/ { print $3 }')
  cp "${libc%/*}"/{libdl.so.2,libpthread.so.0,librt.so.1} "$pack/runtime/"
}

pack_treebank() {
  local ewt
  if ewt=$(find_ewt); then
    install -m 644 "$ewt/en_ewt-ud-train.conllu" "$1/"
  else
    say "Packing the bundled sample, as EWT could not be had"
  fi
}

gpu_pack() {
  local pack=$root/build/gpu-check archive=$root/build/gpu-check.tar.gz program size
  require_packages binutils xz-utils
  build release --target autodiff-tagger
  [[ -d $root/build/tests/cuda ]] || die "this build has no CUDA backend; put nvcc on the PATH"
  build release --target "${gpu_programs[@]}"

  say "Packing"
  rm -rf "$pack" "$archive"
  mkdir -p "$pack"/{bin,lib,runtime,peers,examples/tagger,tests/pretrained/tiny}
  for program in "${gpu_programs[@]}"; do
    strip -o "$pack/bin/$program" "$root/build/bin/$program"
  done
  pack_libraries "$pack"
  # The programs have most of their code in common, which gzip's window is too short to see.
  tar --create --remove-files --directory "$pack" bin | xz --lzma2=preset=3,dict=64MiB >"$pack/bin.tar.xz"
  pack_treebank "$pack"
  cp -r "$root/tests/conformance/cases" "$pack/"
  cp -r "$root/examples/tagger/sample" "$pack/examples/tagger/"
  cp -r "$root/tests/pretrained/tiny/bert" "$pack/tests/pretrained/tiny/"
  cp "$root"/bench/peers/{encoder_step,tagger,torch_tagger,numpy_ops,workload}.py "$pack/peers/"
  cp "$root"/scripts/gpu_check/{gpu_machine,gpu_stages}.py "$pack/"
  install -m 755 "$root/scripts/gpu_check/gpu_run.py" "$pack/run"
  { git -C "$root" describe --always --dirty 2>/dev/null || echo unknown; } >"$pack/version"
  tar --create --owner=0 --group=0 --directory "${pack%/*}" "${pack##*/}" | gzip >"$archive"

  size=$(wc -c <"$archive")
  ((size < gpu_pack_limit)) || die "$archive has $size bytes, and the limit is $gpu_pack_limit"
  say "$archive has $(((size + 500000) / 1000000)) MB. On the machine with the GPU, run:"
  echo "tar xzf ${archive##*/} && ${pack##*/}/run"
}
