"""The benchmark harness. To add a table, write a module that fits Section and list it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeAlias

ROOT = Path(__file__).resolve().parents[2]
PEER_SCRIPTS = ROOT / "bench/peers"

Figures: TypeAlias = Any  # what one part measured, as JSON


class BenchError(Exception):
    """A failure whose message is all that the user needs."""


@dataclass(frozen=True)
class Options:
    programs: Path
    peers: Path  # their Python environment
    data: Path | None
    repeats: int
    peer_seconds: float
    call_seconds: float
    seed: int
    reuse_peers: bool
    avx2: bool


@dataclass(frozen=True)
class Goal:
    """A ratio that must reach its target."""

    work: str
    against: str
    ratio: float
    target: float

    @property
    def met(self) -> bool:
        return self.ratio >= self.target


class Section(Protocol):
    """Its parts are measured one by one, and may come from different runs."""

    @property
    def PARTS(self) -> Sequence[str]: ...

    def measure_part(self, part: str, options: Options) -> Figures: ...

    def table(self, parts: Mapping[str, Figures]) -> str: ...

    def goals(self, parts: Mapping[str, Figures]) -> list[Goal]: ...
