"""Runs clang-tidy on each file of a finished build that has changed since it last passed.

The build remakes an object file whenever its source, a header or a flag changes, so a file is
skipped if its stamp is newer than its object file and than .clang-tidy.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

# Earlier versions also search the system headers, which more than doubles the time.
CLANG_TIDY = "clang-tidy-22"
CONFIG = Path(__file__).resolve().parent.parent / ".clang-tidy"
# The flags are the compiler's, which has already had its say on warnings.
EXTRA_FLAGS = ("-Wno-unknown-warning-option", "-Wno-ignored-optimization-argument", "-Wno-error")


@dataclass(frozen=True)
class Unit:
    source: Path
    object_file: Path

    @property
    def stamp(self) -> Path:
        return self.object_file.with_suffix(".tidy")

    def has_passed(self) -> bool:
        if not (self.stamp.exists() and self.object_file.exists()):
            return False
        changed = max(path.stat().st_mtime_ns for path in (self.object_file, CONFIG))
        return self.stamp.stat().st_mtime_ns > changed


def read_units(build: Path) -> list[Unit]:
    """Also writes their commands to build/tidy, where clang-tidy finds just one for each file."""
    entries = json.loads((build / "compile_commands.json").read_text(encoding="utf-8"))
    # Kernels are checked as the simulated device compiles them: clang-tidy cannot follow nvcc.
    chosen = {entry["file"]: entry for entry in entries if " -x cu " not in entry["command"]}
    (build / "tidy").mkdir(exist_ok=True)
    commands = json.dumps(list(chosen.values()))
    (build / "tidy" / "compile_commands.json").write_text(commands, encoding="utf-8")
    units = []
    for entry in chosen.values():
        words = shlex.split(entry["command"])
        folder = Path(entry["directory"])
        units.append(Unit(folder / entry["file"], folder / words[words.index("-o") + 1]))
    return units


def check(unit: Unit, build: Path) -> bool:
    started = time.time_ns()
    extra = [f"--extra-arg={flag}" for flag in EXTRA_FLAGS]
    result = subprocess.run(
        [CLANG_TIDY, "-p", str(build / "tidy"), "--quiet", *extra, str(unit.source)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    if result.returncode != 0:
        print(f"{unit.source} failed:\n{result.stdout}", file=sys.stderr, flush=True)
        return False
    unit.stamp.touch()
    os.utime(unit.stamp, ns=(started, started))  # a change made meanwhile has not been checked
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder with compile_commands.json")
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()
    units = read_units(args.build)
    due = [unit for unit in units if not unit.has_passed()]
    with ThreadPoolExecutor(args.jobs) as pool:
        failures = list(pool.map(lambda unit: check(unit, args.build), due)).count(False)
    print(f"{len(due)} files checked, {len(units) - len(due)} unchanged, {failures} failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
