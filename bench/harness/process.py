"""Measures a whole process from outside."""

import os
import shlex
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import BenchError


@dataclass(frozen=True)
class Measurement:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    output: str


def measure(
    command: Sequence[str | Path],
    *,
    keep_output: bool = False,
    output: Path = Path(os.devnull),
    environment: Mapping[str, str] | None = None,
) -> Measurement:
    """Runs the command to its end. Its stdout goes to the file `output` unless it is to be kept.

    Linux starts a child's ru_maxrss at its parent's size, even across exec. So GNU time, which is
    tiny, stands between this interpreter and the command, and reports what wait4 tells it.
    """
    words = [str(word) for word in command]
    with tempfile.NamedTemporaryFile("r") as usage, output.open("wb") as file:
        start = time.perf_counter()
        result = subprocess.run(
            ["time", "--format=%U %S %M", f"--output={usage.name}", *words],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE if keep_output else file,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            env=environment,
            check=False,
        )
        seconds = time.perf_counter() - start
        if result.returncode != 0:
            raise BenchError(
                f"exit status {result.returncode} from {shlex.join(words)}\n{result.stderr.strip()}"
            )
        user, system, kilobytes = map(float, usage.read().split())
        return Measurement(seconds, user + system, kilobytes / 1024, result.stdout or "")
