"""Writes one case as a safetensors file."""

from __future__ import annotations

import json
import struct
from pathlib import Path
from typing import Any

import safetensors.numpy

from .common import (
    Arrays,
    require,
    worst_error,
)


def write_safetensors(path: Path, tensors: Arrays, metadata: dict[str, str]) -> None:
    """Write the bytes directly: the library orders metadata at random, so its files vary."""
    header: dict[str, Any] = {"__metadata__": metadata}
    data = b""
    for name, value in sorted(tensors.items(), key=lambda item: (-item[1].itemsize, item[0])):
        raw = value.astype(value.dtype.newbyteorder("<")).tobytes()
        dtype = {"float64": "F64", "int32": "I32", "int64": "I64", "uint64": "U64"}[
            value.dtype.name
        ]
        header[name] = {
            "dtype": dtype,
            "shape": value.shape,
            "data_offsets": (len(data), len(data) + len(raw)),
        }
        data += raw
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)
    require(worst_error(safetensors.numpy.load_file(path), tensors), 0.0, "reading the file back")
