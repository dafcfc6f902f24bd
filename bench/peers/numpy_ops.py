"""What the PyTorch peer takes from Thinc's NumpyOps, for a machine without Thinc."""

import numpy as np

from workload import Array


def _mix(h: Array) -> Array:
    for factor in (0xFF51AFD7ED558CCD, 0xC4CEB9FE1A85EC53):
        h = (h ^ (h >> 33)) * factor
    return h ^ (h >> 33)


class NumpyOps:
    def hash(self, ids: Array, seed: int) -> Array:
        """MurmurHash3's 128 bits for each uint64, as four uint32."""
        k = ids * 0x87C37B91114253D5
        first = ((((k << 31) | (k >> 33)) * 0x4CF5AD432745937F) ^ (seed ^ 8)) + (seed ^ 8)
        both = _mix(np.stack([first, first + (seed ^ 8)], axis=1))
        both[:, 0] += both[:, 1]
        both[:, 1] += both[:, 0]
        return both.view("uint32")

    def position_encode(self, length: int, width: int) -> Array:
        angles = np.arange(length)[:, None] / 10000 ** (2 * np.arange(0, width, 2) / width)
        return np.stack([np.sin(angles), np.cos(angles)], axis=2).reshape(length, -1).astype("f")
