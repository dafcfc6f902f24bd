"""One module per table, each of which fits Section."""

from harness import Section
from harness.sections import (
    compiled,
    derivatives,
    encoders,
    kernels,
    programs,
    ranks,
    scaling,
    small_op,
    spacy,
    step,
    sweep,
    tagger,
    threads,
)

SECTIONS: dict[str, Section] = {
    "tagger": tagger,
    "encoders": encoders,
    "spacy": spacy,
    "threads": threads,
    "ranks": ranks,
    "programs": programs,
    "sweep": sweep,
    "derivatives": derivatives,
    "compiled": compiled,
    "small-op": small_op,
    "kernels": kernels,
    "scaling": scaling,
    "step": step,
}
