"""The sizes and settings of the reference workloads, and the peers that run each."""

from collections.abc import Callable
from typing import Any, TypeAlias

PEERS = {
    "cnn": ("thinc", "torch", "torch-compiled"),
    "bilstm": ("thinc", "torch", "torch-bucketed"),
    "gru": ("torch", "torch-bucketed"),
    "rnn": ("torch", "torch-bucketed"),
    "transformer": ("torch", "torch-bucketed"),
}

WIDTH, PIECES, DEPTH = 96, 3, 4
HIDDEN, RECURRENT_DEPTH = 128, 2
HEADS, FEED_FORWARD = 4, 384
ROWS = (5000, 1000, 2500, 2500)  # lower-cased form, first character, last three, shape
TRAIN_BATCH, TAG_BATCH, DROPOUT = 64, 256, 0.1
LEARN_RATE, DECAY, CLIP = 1e-3, 0.01, 1.0

Array: TypeAlias = Any  # NumPy's, which may not be imported before the thread counts are set
Step = Callable[[list[Array], list[Array]], None]
Predict = Callable[[list[Array]], Array]
