"""Exchanges files with PyTorch, NumPy and Python's safetensors.

`write FOLDER` fills FOLDER/theirs. The test "[.interop]" then reads each file and writes it again
in FOLDER/ours, and `check FOLDER` compares the two.
"""

import json
import struct
import sys
import zlib
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

REALS = (torch.float16, torch.bfloat16, torch.float32, torch.float64)
OTHERS = (torch.bool, torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64)


def write(theirs: Path) -> None:
    torch.manual_seed(0)
    for dtype in REALS:
        linear = torch.nn.Linear(7, 5).to(dtype)
        save_file(linear.state_dict(), theirs / f"{dtype}.safetensors", {"format": "pt"})
    every_16_bits = torch.arange(-(2**15), 2**15).to(torch.int16)
    tensors = {str(dtype): every_16_bits.clone().view(dtype) for dtype in REALS[:2]}
    tensors |= {str(dtype): torch.randint(-99, 99, (3, 4)).to(dtype) for dtype in OTHERS}
    tensors |= {"scalar": torch.tensor(0.5), "empty": torch.zeros(2, 0)}
    save_file(tensors, theirs / "tensors.safetensors")
    for code in ("f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "?"):
        array = np.arange(-3, 21).reshape(2, 3, 4).astype(code)
        for name, each in {"c": array, "f": array.T, "scalar": array[0, 0, 0]}.items():
            np.save(theirs / f"{array.dtype}-{name}.npy", each)


def checksum_holds(path: Path) -> bool:
    """Follows docs/model-files.md, and nothing of the library."""

    def number(value: int) -> bytes:
        return struct.pack("<Q", value)

    def string(value: bytes) -> bytes:
        return number(len(value)) + value

    contents = path.read_bytes()
    start = 8 + struct.unpack("<Q", contents[:8])[0]
    header = json.loads(contents[8:start])
    metadata = header.pop("__metadata__")
    stored = metadata.pop("autodiff.crc32")
    stream = number(len(metadata))
    for key, value in sorted(metadata.items()):
        stream += string(key.encode()) + string(value.encode())
    stream += number(len(header))
    for name, entry in sorted(header.items()):
        begin, end = entry["data_offsets"]
        stream += string(name.encode()) + string(entry["dtype"].encode())
        stream += b"".join(map(number, [len(entry["shape"]), *entry["shape"]]))
        stream += string(contents[start + begin : start + end])
    return f"{zlib.crc32(stream):08x}" == stored


def check(theirs: Path, ours: Path) -> None:
    for path in theirs.glob("*.npy"):
        want, got = np.load(path), np.load(ours / path.name)
        assert want.shape == got.shape and np.array_equal(want, got), path
    for path in theirs.glob("*.safetensors"):
        want, got = load_file(path), load_file(ours / path.name)
        assert want.keys() == got.keys(), path
        for name, tensor in got.items():
            expected = want[name].to(tensor.dtype)
            torch.testing.assert_close(tensor, expected, rtol=0, atol=0, equal_nan=True)
    checksummed = [*ours.glob("torch.*"), *Path(__file__).parent.glob("format-1/*.safetensors")]
    for path in checksummed:
        with safe_open(path, "pt") as file:
            assert file.metadata()["autodiff.format"] == "1", path
        assert load_file(path) and checksum_holds(path), path
    print(f"{len(list(ours.iterdir()))} files agree, and {len(checksummed)} checksums hold")


if __name__ == "__main__":
    command, folder = sys.argv[1], Path(sys.argv[2])
    if command == "write":
        for part in ("theirs", "ours"):
            (folder / part).mkdir(parents=True)
        write(folder / "theirs")
    else:
        check(folder / "theirs", folder / "ours")
