"""Finds UD English EWT, the treebank that the taggers are timed on."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from harness import ROOT, BenchError

BESIDE_CHECKOUT = ROOT.parent / "shared/data/ud-english-ewt"


@dataclass(frozen=True)
class Treebank:
    train: Path
    train_words: int


def download() -> Path:
    result = subprocess.run(
        [ROOT / "scripts/fetch-ewt"], stdout=subprocess.PIPE, text=True, check=False
    )
    if result.returncode != 0:
        raise BenchError("EWT could not be fetched; --data may name a folder that holds it")
    return Path(result.stdout.strip())


def find(folder: Path | None) -> Treebank:
    if folder is None:
        folder = BESIDE_CHECKOUT if BESIDE_CHECKOUT.is_dir() else download()
    train = folder / "en_ewt-ud-train.conllu"
    if not train.is_file():
        raise BenchError(f"{train} is missing")
    with train.open("rb") as lines:
        words = sum(line.partition(b"\t")[0].isdigit() for line in lines)
    return Treebank(train, words)
