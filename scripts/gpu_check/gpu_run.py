#!/usr/bin/env python3
"""Checks autodiff's CUDA backend on this machine's GPU, and times it beside PyTorch.

Start it with the Python that has PyTorch. It takes under 8 minutes, and writes gpu-report.txt and
gpu-log.txt to $OUT, or else to the current folder. The exit status is 1 if a stage failed.
"""

import argparse
import os
import platform
import sys
import time
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from gpu_machine import PACK, Programs, execute
from gpu_stages import EWT, SAMPLE, TIMED_PASSES, Outcome, Stage, Stages

TOTAL_SECONDS = 465
LEAST_SECONDS = 10  # a stage is not started with less
CNN_GOAL = 3
COMPARISONS = [
    ("train-cnn", "torch-cnn"),
    ("train-cnn", "torch-cnn-compiled"),
    ("train-bilstm", "torch-bilstm"),
    ("train-bilstm-cudnn", "torch-bilstm"),
    ("train-encoder", "torch-encoder"),
]


def describe(stages: Stages) -> list[str]:
    gpu = execute(["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"], 10)
    torch = next(iter(metadata.distributions(name="torch")), None)
    runtime = "packed" if stages.programs.packed_runtime else "machine's"
    data = "UD English EWT" if stages.data == EWT else "the bundled sample, NOT EWT"
    return [
        *(["A REHEARSAL, on the simulated device and the CPU: no GPU ran"] * stages.rehearsal),
        f"autodiff  {(PACK / 'version').read_text().strip()}, with the {runtime} C runtime",
        f"GPU       {'; '.join(gpu.output.splitlines()) if gpu.status == 0 else 'unknown'}",
        f"System    {platform.platform()}, {os.cpu_count()} cores",
        f"PyTorch   {f'{torch.version}, whose cuDNN layers may use TF32' if torch else 'none'}",
        *(["          Without Thinc, the peer hashes words in NumPy"] * (not find_spec("thinc"))),
        f"Training  on {data}; the median of {TIMED_PASSES} passes, after one to warm up",
    ]


def missing_gpu(programs: Programs) -> str | None:
    """The tagger opens the device before it reads anything."""
    command = ["autodiff-tagger", "eval", "--device", "cuda", "--model", "none", str(SAMPLE)]
    finished = programs.run(command, 30)
    return finished.last_line() if "is not available" in finished.output else None


def compare(outcomes: dict[str, Outcome], on_gpu: bool) -> list[str]:
    speeds = {name: outcome.words_per_second for name, outcome in outcomes.items()}
    lines = []
    for ours, theirs in COMPARISONS:
        own, peer = speeds.get(ours), speeds.get(theirs)
        ratio = f"{own / peer:.2f}x" if own and peer else "not measured"
        if own and peer and on_gpu and ours == "train-cnn":
            ratio += f"; the goal of {CNN_GOAL}x is {'met' if own >= CNN_GOAL * peer else 'MISSED'}"
        lines.append(f"{ours} / {theirs}: {ratio}")
    return lines


def attempt(stage: Stage, left: float) -> Outcome:
    if left < LEAST_SECONDS:
        return Outcome("skipped", "no time was left; name it to run it alone")
    started = time.monotonic()
    outcome = stage.run(min(stage.seconds, left))
    if left < stage.seconds and time.monotonic() - started >= left:
        return Outcome("skipped", "the whole run's time ran out part way", outcome.output)
    return outcome


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="run", description=__doc__)
    parser.add_argument("stages", nargs="*", help="only these, as the report names them")
    parser.add_argument(
        "--rehearse", action="store_true", help="a short run on the simulated device and the CPU"
    )
    parser.add_argument(
        "--packed-runtime", action="store_true", help="use the packed libc and libstdc++"
    )
    return parser.parse_args()


def main() -> int:
    started = time.monotonic()
    arguments = parse_arguments()
    stages = Stages(Programs(arguments.packed_runtime), arguments.rehearse)
    names = [stage.name for stage in stages.all()]
    if unknown := set(arguments.stages) - set(names):
        sys.exit(f"there is no stage {', '.join(sorted(unknown))}; there are {', '.join(names)}")
    folder = Path(os.environ.get("OUT") or ".")
    folder.mkdir(parents=True, exist_ok=True)

    # Line by line, so that a run that is cut off still leaves what it has found.
    with (
        open(folder / "gpu-report.txt", "w", buffering=1) as report,
        open(folder / "gpu-log.txt", "w", buffering=1) as log,
    ):

        def say(*lines: str) -> None:
            for file in (sys.stdout, report):
                print(*lines, sep="\n", file=file, flush=True)

        say(*describe(stages), "")
        if not arguments.rehearse and (reason := missing_gpu(stages.programs)):
            say(f"FAILED, and nothing ran: {reason}")
            return 1
        outcomes: dict[str, Outcome] = {}
        for stage in stages.all():
            before = time.monotonic()
            if arguments.stages and stage.name not in arguments.stages:
                outcome = Outcome("skipped", "not asked for")
            else:
                outcome = attempt(stage, started + TOTAL_SECONDS - before)
            outcomes[stage.name] = outcome
            seconds = time.monotonic() - before
            say(f"{stage.name:20}{outcome.verdict:9}{seconds:3.0f} s  {outcome.remark[:200]}")
            log.write(f"==> {stage.name}\n{outcome.output[:500_000]}\n")
        verdicts = [outcome.verdict for outcome in outcomes.values()]
        counts = (
            f"{verdicts.count(each)} {each.lower()}" for each in ("passed", "FAILED", "skipped")
        )
        say(
            "",
            *compare(outcomes, on_gpu=not arguments.rehearse),
            "",
            f"{', '.join(counts)}, in {time.monotonic() - started:.0f} s",
        )
        return int("FAILED" in verdicts)


if __name__ == "__main__":
    sys.exit(main())
