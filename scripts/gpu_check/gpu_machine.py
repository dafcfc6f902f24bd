"""Starts the packed programs on a machine that did not build them."""

import os
import shutil
import signal
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

PACK = Path(__file__).resolve().parent
TOOLKIT = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Finished:
    status: int | None  # None if its time ran out
    output: str

    def last_line(self) -> str:
        return (self.output.strip().splitlines() or ["no output"])[-1].strip()


def execute(
    command: Command, seconds: float, variables: Mapping[str, str] | None = None, text: str = ""
) -> Finished:
    """Runs a program in the pack's folder, and ends it and its children when the time is up."""
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        try:
            process = subprocess.Popen(
                command,
                cwd=PACK,
                env={**os.environ, **(variables or {})},
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        except OSError as error:
            return Finished(127, str(error))
        try:
            with suppress(subprocess.TimeoutExpired):
                process.communicate(text.encode(), seconds)
        finally:
            status = process.poll()
            if status is None:
                os.killpg(process.pid, signal.SIGKILL)
                with suppress(subprocess.TimeoutExpired):  # it may be stuck in the driver
                    process.wait(2)
        log.seek(0)
        return Finished(status, log.read())


def library_folders() -> list[Path]:
    """cuBLAS and cuDNN may exist only among PyTorch's packages."""
    given = [Path(part) for part in os.environ.get("LD_LIBRARY_PATH", "").split(":") if part]
    packaged = [folder for place in sys.path for folder in sorted(Path(place).glob("nvidia/*/lib"))]
    others = [TOOLKIT / "lib64", TOOLKIT / "lib", Path("/usr/local/nvidia/lib64")]
    return [folder for folder in [PACK / "lib", *given, *packaged, *others] if folder.is_dir()]


class Programs:
    """Uses the packed C and C++ runtimes if asked to, or if the machine's are too old."""

    def __init__(self, packed_runtime: bool) -> None:
        with tarfile.open(PACK / "bin.tar.xz") as programs:
            programs.extraction_filter = getattr(tarfile, "data_filter", None)
            programs.extractall(PACK)
        self.path = ":".join(map(str, library_folders()))
        self.packed_runtime = packed_runtime
        if not packed_runtime:
            tried = (self.run([program.name, "--help"], 10) for program in (PACK / "bin").iterdir())
            self.packed_runtime = any("usage" not in each.output.lower() for each in tried)

    def run(
        self,
        command: Command,
        seconds: float,
        variables: Mapping[str, str] | None = None,
        under: Command = (),
    ) -> Finished:
        runtime = PACK / "runtime"
        loader: Command = [runtime / "loader", "--library-path", f"{runtime}:{self.path}"]
        program = [PACK / "bin" / command[0], *command[1:]]
        whole = [*under, *(loader if self.packed_runtime else []), *program]
        return execute(whole, seconds, {"LD_LIBRARY_PATH": self.path, **(variables or {})})


def find_sanitizer() -> str | None:
    return shutil.which("compute-sanitizer") or shutil.which(TOOLKIT / "bin/compute-sanitizer")
