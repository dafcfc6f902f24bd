"""How a whole process's time and memory grow when one size of its job grows tenfold."""

import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

from harness import Figures, Goal, Options, ewt, markdown, ours
from harness.compare import interleave
from harness.process import measure

WORDS = 16_000
LENGTH = 25
HEADER = ["Ten times the", "Time", "Job needs", "Memory", "Job needs"]
NOISE = 1.2  # growth may pass the job's own by this factor


class Jobs:
    """Each method gives the command for a job of `times` the size."""

    def __init__(self, options: Options, folder: Path) -> None:
        self.options, self.folder = options, folder
        self.model = folder / "model.safetensors"
        with ewt.find(options.data).train.open(encoding="utf-8") as lines:
            fields = (line.partition("\t") for line in lines)
            self.words = [rest for number, _, rest in fields if number.isdigit()]

    def text(self, words: int = WORDS, length: int = LENGTH) -> Path:
        """The treebank's first words, cut into sentences of one length."""
        path = self.folder / f"{words}-{length}.conllu"
        with path.open("w", encoding="utf-8") as file:
            for i in range(words):
                file.write(f"{i % length + 1}\t{self.words[i % len(self.words)]}")
                file.write("\n" if (i + 1) % length == 0 else "")
        return path

    def train_on_more_words(self, times: int) -> ours.Command:
        return ours.train(self.options, "cnn", self.text(words=times * WORDS), self.model)

    def tag_more_words(self, times: int) -> ours.Command:
        if not self.model.exists():
            measure(self.train_on_more_words(1))
        return ours.tag(self.options, self.model, self.text(words=times * WORDS))

    def train_on_longer_sentences(self, times: int, network: str) -> ours.Command:
        return ours.train(self.options, network, self.text(length=times * LENGTH), self.model)

    def train_more_rows(self, times: int) -> ours.Command:
        return ours.user_loop(self.options, "cnn", self.text(), times)


@dataclass(frozen=True)
class Case:
    label: str
    command: Callable[[Jobs, int], ours.Command]
    time_needed: float
    memory_needed: float


def longer(network: str, label: str, time_needed: float = 1) -> Case:
    """The words stay as many, and a batch of 64 sentences holds ten times as many of them."""
    command = partial(Jobs.train_on_longer_sentences, network=network)
    return Case(f"Sentence length, {label}, train", command, time_needed, 10)


def transformer_flops(length: int) -> float:
    """For a word: the weights' products, and two over the sentence in each of four blocks."""
    return 1.109e6 + 4 * 2 * 2 * 96 * length


CASES = {
    "words-train": Case("Words, CNN, train", Jobs.train_on_more_words, 10, 10),
    "words-tag": Case("Words, CNN, tag", Jobs.tag_more_words, 10, 1),
    "length-cnn": longer("cnn", "CNN"),
    "length-bilstm": longer("bilstm", "BiLSTM"),
    "length-transformer": longer(
        "transformer", "transformer", transformer_flops(10 * LENGTH) / transformer_flops(LENGTH)
    ),
    "rows": Case("Embedding rows, CNN, train", Jobs.train_more_rows, 10, 10),
}
PARTS = list(CASES)


def measure_part(part: str, options: Options) -> Figures:
    """By repeat, then by size."""

    def run(command: ours.Command) -> Figures:
        process = measure(command)
        return {"seconds": process.seconds, "peak_mb": process.peak_mb}

    with tempfile.TemporaryDirectory() as folder:
        jobs = Jobs(options, Path(folder))
        sizes = {str(times): partial(run, CASES[part].command(jobs, times)) for times in (1, 10)}
        return interleave(part, sizes, options.repeats)


def growth(repeats: Figures, figure: str) -> float:
    return float(median(repeat["10"][figure] / repeat["1"][figure] for repeat in repeats))


def against_need(part: str, repeats: Figures) -> list[tuple[float, float]]:
    time = growth(repeats, "seconds"), CASES[part].time_needed
    return [time, (growth(repeats, "peak_mb"), CASES[part].memory_needed)]


def table(parts: Mapping[str, Figures]) -> str:
    rows = [
        [CASES[part].label, *(f"{x:.2f}×" for pair in against_need(part, repeats) for x in pair)]
        for part, repeats in parts.items()
    ]
    return markdown.table(HEADER, rows)


def goals(parts: Mapping[str, Figures]) -> list[Goal]:
    pairs = [pair for part, repeats in parts.items() for pair in against_need(part, repeats)]
    worst = min(needed / grown for grown, needed in pairs)
    return [Goal("Tenfold sizes, worst case: growth needed", "our growth", worst, 1 / NOISE)]
