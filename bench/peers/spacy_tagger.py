"""Tags the words of a CoNLL-U file with spaCy's tok2vec and tagger, and prints a tag on each line.

With --time it prints JSON instead: the tags, and the fastest pass of one at each batch size. Only
the two components are timed, on Docs that are made beforehand, after a pass to warm up.
"""

import argparse
import json
import time
from dataclasses import asdict, dataclass
from pathlib import Path

import spacy
from spacy.language import Language
from spacy.tokens import Doc

Sentence = tuple[list[str], list[bool]]  # its words, and whether a space follows each


@dataclass(frozen=True)
class Pass:
    batch_size: int
    seconds: float
    cpu_seconds: float
    tags: list[str]


def read_sentence(block: str) -> Sentence:
    """Inside a multiword token there is no space, and after it what its range's line says."""
    words, spaces = [], []
    token_end, space_after_token = 0, True
    for line in block.split("\n"):
        number, *fields = line.split("\t")
        if line.startswith("#") or not fields or "." in number:
            continue
        space = "SpaceAfter=No" not in fields[-1].split("|")
        if "-" in number:
            token_end, space_after_token = int(number.partition("-")[2]), space
            continue
        if int(number) <= token_end:
            space = int(number) == token_end and space_after_token
        words.append(fields[0])
        spaces.append(space)
    return words, spaces


def tag(nlp: Language, sentences: list[Sentence], batch_size: int) -> Pass:
    docs = [Doc(nlp.vocab, words, spaces) for words, spaces in sentences]
    start, cpu_start = time.perf_counter(), time.process_time()
    tagged = list(nlp.pipe(docs, batch_size=batch_size))
    seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
    return Pass(batch_size, seconds, cpu_seconds, [word.tag_ for doc in tagged for word in doc])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pipeline", help="a package's name or a folder")
    parser.add_argument("file", type=Path)
    parser.add_argument("--time", type=int, nargs="+", metavar="BATCH_SIZE")
    args = parser.parse_args()

    nlp = spacy.load(args.pipeline)
    nlp.select_pipes(enable=["tok2vec", "tagger"])
    blocks = args.file.read_text(encoding="utf-8").split("\n\n")
    sentences = [sentence for sentence in map(read_sentence, blocks) if sentence[0]]
    first = tag(nlp, sentences, 64)
    if not args.time:
        return print(*first.tags, sep="\n")
    best = min((tag(nlp, sentences, size) for size in args.time), key=lambda run: run.cpu_seconds)
    print(json.dumps({**asdict(best), "folder": str(nlp.path), "version": spacy.__version__}))


if __name__ == "__main__":
    main()
