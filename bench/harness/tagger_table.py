"""Training and tagging speed on one thread.

We are timed as a whole process: starting, reading, extracting features and writing all count.
The peers time their own loops, which leave all that out.
"""

import argparse
import json
import runpy
import tempfile
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from statistics import median

from harness import PEER_SCRIPTS, Result, ewt, markdown, positive_int
from harness.compare import US, interleave, ratio_to_fastest_peer
from harness.process import measure

WORKLOAD = runpy.run_path(str(PEER_SCRIPTS / "workload.py"))
PRESETS = {"cnn": "reference-cnn", "bilstm": "reference-bilstm", "gru": "bigru", "rnn": "birnn"}
# The names that the peers report, and the labels of their rows.
TASKS = {"train": "train", "tag": "tag", "tag_one_sentence": "tag, one sentence at a time"}


@dataclass(frozen=True)
class Figures:
    words_per_s: float
    peak_mb: float


Run = dict[str, Figures]  # by task
Repeats = list[dict[str, Run]]  # each by contestant


def add_arguments(group: argparse._ArgumentGroup) -> None:
    add = group.add_argument
    add("--arch", nargs="+", action="extend", choices=list(PRESETS), help="default: all")
    add("--epochs", type=positive_int, default=1, metavar="N", help="default: 1")
    add("--data", type=Path, metavar="DIR", help="has en_ewt-ud-{train,test}.conllu")


def run_ours(arch: str, data: ewt.Treebank, args: argparse.Namespace) -> Run:
    def timed(words: int, *arguments: str | Path) -> Figures:
        process = measure([args.bin / "autodiff-tagger", *arguments])
        return Figures(words / process.seconds, process.peak_mb)

    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "model.safetensors"
        train = ["train", "--preset", PRESETS[arch], "--epochs", str(args.epochs), "--threads", "1"]
        tag = ["tag", "--model", str(model), "--threads", "1", "--batch-size"]
        words = data.train_words
        return {
            "train": timed(args.epochs * words, *train, "--train", data.train, "--out", model),
            "tag": timed(words, *tag, str(WORKLOAD["TAG_BATCH"]), data.train),
            "tag_one_sentence": timed(words, *tag, "1", data.train),
        }


def run_peer(peer: str, arch: str, data: ewt.Treebank, args: argparse.Namespace) -> Run:
    script = [args.peers / "bin/python", PEER_SCRIPTS / "tagger.py"]
    options = ["--threads", "1", "--epochs", str(args.epochs)]
    process = measure([*script, peer, arch, data.train, data.test, *options], keep_output=True)
    report = json.loads(process.output.splitlines()[-1])
    return {task: Figures(report[f"{task}_words_per_s"], process.peak_mb) for task in TASKS}


def row(arch: str, task: str, repeats: Repeats, names: list[str]) -> list[str]:
    speeds = [{name: run[task].words_per_s for name, run in repeat.items()} for repeat in repeats]
    peaks = {name: max(repeat[name][task].peak_mb for repeat in repeats) for name in repeats[0]}
    return [
        f"{arch} {TASKS[task]}",
        *(f"{median(s[name] for s in speeds):,.0f}" if name in peaks else "" for name in names),
        f"{ratio_to_fastest_peer(speeds):.2f}×",
        f"{peaks[US]:,.0f}",
        f"{min(peak for name, peak in peaks.items() if name != US):,.0f}",
    ]


def report(results: dict[str, Repeats], words: int) -> str:
    names = list(dict.fromkeys(name for repeats in results.values() for name in repeats[0]))
    header = ["Words per second", *names, "Ratio", "Our MB", "Peer MB"]
    rows = [row(arch, task, repeats, names) for arch, repeats in results.items() for task in TASKS]
    return (
        f"{markdown.table(header, rows)}\n\n"
        f"One thread, {words:,} words. Speeds are medians over the repeats; ours count the whole\n"
        "process, the peers' only their loops. Ratio is the median of our speed over the fastest\n"
        "peer's in the same repeat. MB is peak memory: ours for that row, and the leanest peer's\n"
        "for the one process in which it trains and tags."
    )


def run(args: argparse.Namespace) -> Result:
    data = ewt.find(args.data)
    results: dict[str, Repeats] = {}
    for arch in dict.fromkeys(args.arch or PRESETS):
        peers = {p: partial(run_peer, p, arch, data, args) for p in WORKLOAD["PEERS"][arch]}
        contestants = {US: partial(run_ours, arch, data, args), **peers}
        results[arch] = interleave(arch, contestants, args.repeats)
    records = [
        {"arch": arch, "repeat": index, "contestant": name, "task": task, **asdict(figures)}
        for arch, repeats in results.items()
        for index, repeat in enumerate(repeats)
        for name, tasks in repeat.items()
        for task, figures in tasks.items()
    ]
    return Result(report(results, data.train_words), records)
