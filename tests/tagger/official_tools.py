"""Checks the tagger's work on raw text with the tools of Universal Dependencies.

Usage: official_tools.py PROGRAM MODEL TREEBANK, with the Python that has `udtools`.

It tags the treebank's text, and checks that the output passes the validator at level 2, that the
text can be rebuilt from it, and that `eval --raw` counts what the CoNLL 2018 scorer counts.
"""

import io
import json
import re
import subprocess
import sys
import tempfile
import unicodedata
from pathlib import Path

from udtools.udeval import evaluate, load_conllu

ESCAPES = {"s": " ", "t": "\t", "r": "\r", "n": "\n", "p": "|", "\\": "\\"}


def run(*command, text=None):
    return subprocess.run(
        command, input=text, stdout=subprocess.PIPE, encoding="utf-8", check=True
    ).stdout


def text_of(treebank):
    """A paragraph starts at each newpar or newdoc, or if there is none at every tenth sentence."""
    mark = re.compile(r"^# new(par|doc)", re.M)
    has_marks = mark.search(treebank)
    text = ""
    for number, sentence in enumerate(treebank.strip("\n").split("\n\n")):
        starts_paragraph = mark.search(sentence) if has_marks else number % 10 == 0
        text += "\n\n" if starts_paragraph else " "
        text += re.search(r"^# text = ?(.*)", sentence, re.M)[1]
    return text.lstrip() + "\n"


def with_heads(conllu):
    """Both tools need a tree, so every word hangs from the first."""
    lines = []
    for line in conllu.split("\n"):
        fields = line.split("\t")
        if fields[0].isdigit():
            fields[6:8] = ("0", "root") if fields[0] == "1" else ("1", "dep")
        lines.append("\t".join(fields))
    return "\n".join(lines)


def unescaped(value):
    return re.sub(r"\\(u....|.)", lambda m: ESCAPES.get(m[1]) or chr(int(m[1][1:], 16)), value)


def rebuilt(conllu):
    text, last_word = "", 0
    for line in conllu.split("\n"):
        if not line or line.startswith("#"):
            last_word = 0
            continue
        ids, form, *_, misc = line.split("\t")
        if int(ids.split("-")[0]) <= last_word:
            continue
        last_word = int(ids.split("-")[-1])
        keys = {k: unescaped(v) for k, _, v in (each.partition("=") for each in misc.split("|"))}
        text += keys.get("SpacesBefore", "") + keys.get("SpacesInToken", form)
        text += keys.get("SpacesAfter", "" if keys.get("SpaceAfter") == "No" else " ")
    return text


def validate(conllu):
    with tempfile.NamedTemporaryFile("w", suffix=".conllu", encoding="utf-8") as file:
        file.write(with_heads(conllu))
        file.flush()
        validator = Path(sys.executable).with_name("udvalidate")
        subprocess.run([validator, "--lang", "ud", "--level", "2", file.name], check=True)


def check_output(tag, text):
    conllu = run(*tag, text=text)
    validate(conllu)
    assert rebuilt(conllu) == unicodedata.normalize("NFC", text), "the text cannot be rebuilt"
    return conllu


def main(program, model, treebank_path):
    treebank = Path(treebank_path).read_text(encoding="utf-8")
    tag = [program, "tag", "--model", model, "--input-format"]
    awkward = "\n  Cafe\u0301\tau|lait,\u00a0\\ 12\u00a0500 # _ \u200b猫。猫 don’t\n\x0cgo.  \n\n\n"
    check_output([*tag, "raw"], awkward)
    check_output([*tag, "lines"], awkward)
    tagged = check_output([*tag, "raw"], text_of(treebank))

    sides = [load_conllu(io.StringIO(with_heads(each)), "", {}) for each in (treebank, tagged)]
    official = {name.lower(): score for name, score in evaluate(*sides).items()}
    ours = json.loads(run(program, "eval", "--raw", "--json", "--model", model, treebank_path))
    assert {"tokens", "sentences", "words", "upos"} <= ours.keys()
    for name, counts in ours.items():
        score = official[name]
        print(f"{name:10}{100 * score.f1:6.2f}")
        expected = [score.gold_total, score.system_total, score.correct]
        assert [counts[key] for key in ("support", "guessed", "correct")] == expected, name


if __name__ == "__main__":
    main(*sys.argv[1:])
