# shellcheck shell=bash
# The Python environment with the frameworks that we compare against.

peers=$cache/peers
peer_packages=(python=3.12 pip pytorch-cpu spacy=3.8 spacy-model-en_core_web_sm safetensors)

have_peers() {
  "$peers/bin/python" 2>/dev/null <<'END'
from importlib.util import find_spec
raise SystemExit(not all(map(find_spec, ["torch", "thinc", "spacy", "safetensors", "jax"])))
END
}

require_peers() {
  have_peers || die "PyTorch, JAX and Thinc are not in $peers; run: ./dev bench --install-peers"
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
  say "Installing in $peers: ${peer_packages[*]} jax"
  create_environment "$peers" "${peer_packages[@]}"
  "$peers/bin/python" -m pip install jax # conda-forge's is older
}
