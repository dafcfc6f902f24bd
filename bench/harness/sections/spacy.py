"""An imported spaCy model beside spaCy itself, on one thread: the speed, and the tags.

We are timed as a whole process. spaCy times only its tok2vec and tagger, at its best batch size.
"""

import json
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median

from harness import BenchError, Figures, Goal, Options, ewt, markdown, ours, peers
from harness.compare import US, interleave, ratio_to_fastest_peer
from harness.process import measure
from harness.sections.tagger import speeds

PARTS = ["en_core_web_sm"]
PEER = "spacy"
BATCH_SIZES = (8, 16, 32, 64, 128, 256, 1024)
TARGET = 4
XPOS_FIELD = 4


def run_spacy(pipeline: str, data: Path, batch_sizes: Sequence[int], options: Options) -> Figures:
    script = peers.script(options, "spacy_tagger.py")
    command = [*script, pipeline, data, "--time", *map(str, batch_sizes)]
    run = measure(command, keep_output=True, environment=peers.environment(options))
    return json.loads(run.output)


def tags_in(conllu: Path) -> list[str]:
    rows = (line.split("\t") for line in conllu.read_text(encoding="utf-8").split("\n"))
    return [row[XPOS_FIELD] for row in rows if row[0].isdigit()]


def measure_part(part: str, options: Options) -> Figures:
    data = ewt.find(options.data).train.with_name("en_ewt-ud-test.conllu")
    if not data.is_file():
        raise BenchError(f"{data} is missing")
    best = run_spacy(part, data, BATCH_SIZES, options)
    words = len(best["tags"])
    with tempfile.TemporaryDirectory() as folder:
        model, tagged = Path(folder, "model.safetensors"), Path(folder, "tagged.conllu")
        program = options.programs / "autodiff-tagger"
        measure([program, "import-spacy", best["folder"], "--out", model])

        def time_ours() -> Figures:
            run = measure(ours.tag(options, model, data), output=tagged)
            return {"seconds": run.seconds, "cpu_seconds": run.cpu_seconds, "words": words}

        def time_spacy() -> Figures:
            run = run_spacy(part, data, [best["batch_size"]], options)
            return {"seconds": run["seconds"], "cpu_seconds": run["cpu_seconds"], "words": words}

        repeats = interleave("tag", {US: time_ours, PEER: time_spacy}, options.repeats)
        same = sum(a == b for a, b in zip(tags_in(tagged), best["tags"], strict=True))
    facts = {key: best[key] for key in ("batch_size", "version")}
    return {"repeats": repeats, "words": words, "same_tags": same, **facts}


def cells(part: Figures) -> list[str]:
    rates = speeds(part["repeats"])
    same = f"{part['same_tags']:,} of {part['words']:,}"
    return [
        *(f"{median(repeat[name] for repeat in rates):,.0f}" for name in (US, PEER)),
        f"**{ratio_to_fastest_peer(rates):.2f}×**",
        str(part["batch_size"]),
        same if part["same_tags"] == part["words"] else f"**only {same}**",
    ]


def table(parts: Mapping[str, Figures]) -> str:
    header = ["Words per second", US, "spaCy", "Ratio", "spaCy's best batch", "Same tags"]
    rows = [[f"{name}, spaCy {part['version']}", *cells(part)] for name, part in parts.items()]
    return markdown.table(header, rows)


def goals(parts: Mapping[str, Figures]) -> list[Goal]:
    return [
        Goal(f"{name}, tag", "spaCy", ratio_to_fastest_peer(speeds(part["repeats"])), TARGET)
        for name, part in parts.items()
    ]
