# shellcheck shell=bash
# The Python environment with the frameworks that we compare against.

peers=$cache/peers
peer_packages=(python=3.12 pip pytorch-cpu spacy=3.8 spacy-model-en_core_web_sm safetensors)
# conda-forge lacks these, or has older ones.
peer_wheels=(jax transformers onnx onnxruntime openvino nncf)

have_peers() {
  "$peers/bin/python" 2>/dev/null <<'END'
from importlib.util import find_spec
names = "torch thinc spacy safetensors jax transformers onnx onnxruntime openvino nncf"
raise SystemExit(not all(map(find_spec, names.split())))
END
}

require_peers() {
  have_peers || die "the peers are not all in $peers; run: ./dev bench --install-peers"
}

# create_environment FOLDER [OPTIONS OF micromamba create] PACKAGE...
create_environment() {
  have micromamba || die "this installs with micromamba, which is not on the PATH;" \
    "see https://mamba.readthedocs.io"
  micromamba create --yes --prefix "$1" --override-channels --channel conda-forge "${@:2}"
}

install_peers() {
  if have_peers; then
    say "The peers are already in $peers"
    return
  fi
  say "Installing in $peers: ${peer_packages[*]} ${peer_wheels[*]}"
  create_environment "$peers" "${peer_packages[@]}"
  "$peers/bin/python" -m pip install "${peer_wheels[@]}"
  "$peers/bin/python" -m pip uninstall --yes openvino-telemetry # a benchmark reports to nobody
}
