"""What an op on 16 floats costs, forward and backward: the overhead of a tape."""

import hashlib
import json
import sys
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from statistics import median

from harness import PEER_SCRIPTS, Figures, Goal, Options, markdown, peers
from harness.compare import US, interleave, ratio_to_fastest_peer
from harness.process import measure

PARTS = ["chain"]
TARGET = 20

COMPILER_FLAGS = """
import torch
from torch.utils.cpp_extension import include_paths, library_paths
print(f"-DTORCH_RELEASE={torch.__version__}", *(f"-I{path}" for path in include_paths()), sep="\\n")
print(*(f"-L{path}" for path in library_paths()), sep="\\n")
"""


def build_peer(options: Options) -> Path:
    """Compiles peers/small_ops.cpp, once for each version of it and of libtorch."""
    source, libraries = PEER_SCRIPTS / "small_ops.cpp", options.peers / "lib"
    flags = measure([options.peers / "bin/python", "-c", COMPILER_FLAGS], keep_output=True).output
    version = hashlib.sha256(source.read_bytes() + flags.encode()).hexdigest()[:12]
    program = peers.cache_folder(options) / f"small_ops-{version}"
    if not program.exists():
        print("  compiling the libtorch program", file=sys.stderr)
        link = [f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-ltorch", "-ltorch_cpu", "-lc10"]
        measure(["c++", "-std=c++20", "-O2", source, *flags.splitlines(), *link, "-o", program])
    return program


def measure_part(part: str, options: Options) -> Figures:
    """Nanoseconds, by repeat and then by contestant."""

    def run(program: Path) -> Figures:
        return json.loads(measure([program], keep_output=True).output)["ns_per_op"]

    programs = {US: options.programs / "bench-small_ops", "libtorch": build_peer(options)}
    contestants = {name: partial(run, program) for name, program in programs.items()}
    return interleave(part, contestants, options.repeats)


def ratio(repeats: Figures) -> float:
    return ratio_to_fastest_peer([{name: 1 / ns for name, ns in r.items()} for r in repeats])


def table(parts: Mapping[str, Figures]) -> str:
    repeats = parts["chain"]
    times = [f"{median(repeat[name] for repeat in repeats):,.0f}" for name in (US, "libtorch")]
    row = ["Forward and backward", *times, f"**{ratio(repeats):.1f}×**"]
    return markdown.table(["Nanoseconds per op", US, "libtorch", "Ratio"], [row])


def goals(parts: Mapping[str, Figures]) -> list[Goal]:
    return [Goal("A small op, forward and backward", "libtorch", ratio(parts["chain"]), TARGET)]
