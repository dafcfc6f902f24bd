"""The command lines of our own programs."""

import runpy
from pathlib import Path

from harness import PEER_SCRIPTS, Options

WORKLOAD = runpy.run_path(str(PEER_SCRIPTS / "workload.py"))
PRESETS = {
    "cnn": "reference-cnn",
    "bilstm": "reference-bilstm",
    "transformer": "reference-transformer",
    "bigru": "bigru",
    "birnn": "birnn",
}

Command = list[str | Path]


def train(
    options: Options, network: str, data: Path, model: Path, threads: int = 1, epochs: int = 1
) -> Command:
    flags = ["--preset", PRESETS[network], "--epochs", str(epochs), "--threads", str(threads)]
    flags.append("--no-split")  # as the peers learn no splitter
    return [options.programs / "autodiff-tagger", "train", *flags, "--train", data, "--out", model]


def tag(options: Options, model: Path, data: Path, threads: int = 1, batch: int = 0) -> Command:
    flags = ["--batch-size", str(batch or WORKLOAD["TAG_BATCH"]), "--threads", str(threads)]
    return [options.programs / "autodiff-tagger", "tag", "--model", model, *flags, data]


def user_loop(options: Options, network: str, data: Path, times_the_rows: int = 1) -> Command:
    net = WORKLOAD["NETWORKS"][network]
    sizes = map(str, (net.width, net.pieces, net.window, times_the_rows))
    return [options.programs / "bench-user_loop", data, *sizes]
