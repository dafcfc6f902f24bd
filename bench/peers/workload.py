"""The sizes and settings of the reference workloads, and the peers that run each."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias


@dataclass(frozen=True)
class Network:
    encoder: str
    peers: tuple[str, ...]
    width: int = 96
    pieces: int = 3
    window: int = 1


CNN_PEERS = ("thinc", "torch", "torch-compiled")
NETWORKS = {
    "cnn": Network("cnn", CNN_PEERS),
    "cnn-128": Network("cnn", CNN_PEERS, width=128, pieces=2),
    "cnn-64": Network("cnn", CNN_PEERS, width=64, window=2),
    "bilstm": Network("lstm", ("thinc", "torch", "torch-bucketed")),
    "bigru": Network("gru", ("torch", "torch-bucketed")),
    "birnn": Network("rnn", ("torch", "torch-bucketed")),
    "transformer": Network("transformer", ("torch", "torch-bucketed", "torch-compiled")),
}

DEPTH = 4
HIDDEN, RECURRENT_DEPTH = 128, 2
HEADS, FEED_FORWARD = 4, 384
ROWS = (5000, 1000, 2500, 2500)  # lower-cased form, first character, last three, shape
TRAIN_BATCH, TAG_BATCH, DROPOUT = 64, 256, 0.1
LEARN_RATE, DECAY, CLIP = 1e-3, 0.01, 1.0

Array: TypeAlias = Any  # NumPy's, which the harness does not need to read this file
Step = Callable[[list[Array], list[Array]], None]
Predict = Callable[[list[Array]], Array]
