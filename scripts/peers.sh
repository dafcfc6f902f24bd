# shellcheck shell=bash
# The Python environment with the frameworks that we compare against.

peers=$cache/peers
peer_packages=(python=3.12 pytorch-cpu spacy=3.8 spacy-model-en_core_web_sm safetensors)

have_peers() {
  "$peers/bin/python" 2>/dev/null <<'END'
from importlib.util import find_spec
raise SystemExit(not all(map(find_spec, ["torch", "thinc", "spacy", "safetensors"])))
END
}

require_peers() {
  have_peers || die "PyTorch and Thinc are not in $peers; run: ./dev bench --install-peers"
}

install_peers() {
  if have_peers; then
    say "The peers are already in $peers"
    return
  fi
  have micromamba || die "the peers are installed with micromamba, which is not on the PATH;" \
    "see https://mamba.readthedocs.io"
  say "Installing in $peers: ${peer_packages[*]}"
  micromamba create --yes --prefix "$peers" --override-channels --channel conda-forge \
    "${peer_packages[@]}"
}
