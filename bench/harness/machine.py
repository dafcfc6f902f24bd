"""The hardware and the versions that a result belongs to."""

import os
import platform
import re
import subprocess
import time
from pathlib import Path

from harness import ROOT

PEER_VERSIONS = """
from importlib.metadata import version
from platform import python_version
names = {"torch": "PyTorch", "jax": "JAX", "thinc": "Thinc", "transformers": "transformers"}
names |= {"onnxruntime": "ONNX Runtime", "openvino": "OpenVINO"}
print(*(f"{name} {version(p)}," for p, name in names.items()), "Python", python_version())
"""


def first_line(*command: str | Path) -> str:
    try:
        result = subprocess.run(command, capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return "unknown"
    return result.stdout.partition("\n")[0]


def find_in_file(path: Path, pattern: str) -> str:
    text = path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""
    match = re.search(pattern, text, re.MULTILINE)
    return match[1] if match else ""


def hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    processor = find_in_file(cpuinfo, r"^model name\s*: (.*)") or platform.machine()
    flags = find_in_file(cpuinfo, r"^(?:flags|Features)\s*: (.*)").split()
    vectors = {"avx512f": "AVX-512", "avx2": "AVX2", "asimd": "NEON"}
    widest = [name for flag, name in vectors.items() if flag in flags][:1]
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    cores = len(os.sched_getaffinity(0))
    return ", ".join([processor, *widest, f"{cores} cores", f"{memory:.0f} GB"])


def describe(peers: Path) -> dict[str, str]:
    compiler = find_in_file(ROOT / "build/CMakeCache.txt", r"^CMAKE_CXX_COMPILER:\w+=(.*)")
    return {
        "Hardware": hardware(),
        "autodiff": f"built with {first_line(compiler, '--version')}",
        "Peers": first_line(peers / "bin/python", "-c", PEER_VERSIONS),
    }


class OtherLoad:
    """How many cores other programs have kept busy since this was made."""

    def __init__(self) -> None:
        self.start = time.perf_counter()
        self.before = self.others_seconds()

    def cores(self) -> float:
        return max(0, self.others_seconds() - self.before) / (time.perf_counter() - self.start)

    @staticmethod
    def others_seconds() -> float:
        user, nice, system = map(int, Path("/proc/stat").read_text().split()[1:4])
        return (user + nice + system) / os.sysconf("SC_CLK_TCK") - sum(os.times()[:4])
