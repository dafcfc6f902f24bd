"""Runs the peers' programs, on one thread."""

import json
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from harness import PEER_SCRIPTS, BenchError, Figures, Options

ENGINES = ("onnxruntime", "openvino")

Timer = Callable[[str], Figures]

# Like ours, PyTorch's results then reuse memory, where each would fault in fresh pages.
KEEP_FREED_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**40)}


def cache_folder(options: Options) -> Path:
    """For what the peers compile, which later runs reuse."""
    folder = options.peers.parent / "bench"
    folder.mkdir(exist_ok=True)
    return folder


def environment(options: Options) -> dict[str, str]:
    return {
        **os.environ,
        **{f"{pool}_NUM_THREADS": "1" for pool in ("OMP", "MKL", "OPENBLAS", "BLIS")},
        "TORCHINDUCTOR_CACHE_DIR": str(cache_folder(options) / "inductor"),
        "TORCHINDUCTOR_COMPILE_THREADS": "1",  # a pool would idle beside the timings
    }


def script(options: Options, name: str) -> list[str | Path]:
    return [options.peers / "bin/python", PEER_SCRIPTS / name]


def tagger(peer: str, network: str, data: Path, options: Options) -> AbstractContextManager[Timer]:
    name = "engine_tagger.py" if peer.startswith(ENGINES) else "tagger.py"
    command = [*script(options, name), peer, network, data, str(options.peer_seconds)]
    return server(f"{peer} on {network}", command, options)


@contextmanager
def server(title: str, command: list[str | Path], options: Options) -> Iterator[Timer]:
    """Starts a script that sleeps between tasks, and yields a function that times one."""
    pipe = subprocess.PIPE
    with (
        tempfile.TemporaryFile("w+", errors="replace") as log,
        subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=log, text=True, env=environment(options)
        ) as process,
    ):

        def read_line() -> str:
            if process.stdout and (line := process.stdout.readline()):
                return line
            log.seek(0)
            raise BenchError(f"{title} failed\n{log.read().strip()}")

        def time_task(task: str) -> Figures:
            print(task, file=process.stdin, flush=True)
            return json.loads(read_line())

        read_line()  # so that its imports do not run during another contestant's turn
        yield time_task
