"""Compares programs that report on calls as bench/calls.hpp and peers/calls.py do."""

import hashlib
import json
import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from statistics import median

from harness import PEER_SCRIPTS, BenchError, Figures, Options, peers
from harness.compare import US, interleave
from harness.ours import Command
from harness.process import measure

AVX2 = {
    "BENCH_INSTRUCTION_SET": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
}


def run(command: Command, options: Options, cores: int = 1) -> Figures:
    """On that many cores, which is how JAX is kept to one thread."""
    environment = peers.environment(options) | peers.KEEP_FREED_MEMORY
    chosen = sorted(os.sched_getaffinity(0))[-cores:]
    pinned: Command = ["taskset", "-c", ",".join(map(str, chosen)), *command]
    process = measure(
        pinned, keep_output=True, environment=environment | (AVX2 if options.avx2 else {})
    )
    return {line.pop("name"): line for line in map(json.loads, process.output.splitlines())}


def run_peer(command: Command, work: str, options: Options) -> Figures:
    """Keeps its figures for --reuse-peers, until the work or a peer's script changes."""
    scripts = [path.read_bytes() for path in sorted(PEER_SCRIPTS.glob("*.py"))]
    key = hashlib.sha256(repr((work, options.avx2, scripts)).encode()).hexdigest()
    kept = peers.cache_folder(options) / f"calls-{key[:16]}.json"
    if not (options.reuse_peers and kept.exists()):
        kept.write_text(json.dumps(run(command, options)), encoding="utf-8")
    return json.loads(kept.read_text(encoding="utf-8"))


def check(reports: Mapping[str, Figures], ours: str = US) -> None:
    for peer in reports.keys() - {ours}:
        for name, report in reports[peer].items():
            found, expected = reports[ours][name]["digests"], report["digests"]
            if len(found) != len(expected) or not all(
                abs(float(our[i]) - their[i]) <= their[2]
                for our, their in zip(found, expected, strict=True)
                for i in (0, 1)
            ):
                raise BenchError(
                    f"{name}: the {ours} results give {found}, and {peer}'s {expected}"
                )


def contestants(
    commands: Mapping[str, Command], work: str, options: Options
) -> dict[str, Callable[[], Figures]]:
    """`work` tells these calls from others."""
    return {
        who: partial(run, command, options)
        if who == US
        else partial(run_peer, command, f"{who} {work}", options)
        for who, command in commands.items()
    }


def seconds_by_call(repeats: Sequence[Mapping[str, Figures]]) -> Figures:
    return {
        name: {who: [r[who][name]["seconds"] for r in repeats] for who in repeats[0]}
        for name in repeats[0][US]
    }


def compare(title: str, commands: Mapping[str, Command], work: str, options: Options) -> Figures:
    """Seconds by call, then by contestant, then by repeat."""
    repeats = interleave(title, contestants(commands, work, options), options.repeats)
    for reports in repeats:
        check(reports)
    return seconds_by_call(repeats)


def ratio(seconds: Figures, peer: str = "torch") -> float:
    return float(median(p / us for p, us in zip(seconds[peer], seconds[US], strict=True)))
