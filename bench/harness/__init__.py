"""The benchmark harness. To add a table, write a module that fits Table and list it in run.py."""

import argparse
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

ROOT = Path(__file__).resolve().parents[2]
PEER_SCRIPTS = ROOT / "bench/peers"


class BenchError(Exception):
    """A failure whose message is all that the user needs."""


@dataclass(frozen=True)
class Result:
    markdown: str
    figures: object  # every measurement, fit for JSON


class Table(Protocol):
    def add_arguments(self, group: argparse._ArgumentGroup) -> None: ...

    def run(self, args: argparse.Namespace) -> Result: ...


def positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)
