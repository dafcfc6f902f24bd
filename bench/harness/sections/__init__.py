"""One module per table, each of which fits Section."""

from harness import Section
from harness.sections import kernels, ranks, scaling, small_op, spacy, step, tagger, threads

SECTIONS: dict[str, Section] = {
    "tagger": tagger,
    "spacy": spacy,
    "threads": threads,
    "ranks": ranks,
    "small-op": small_op,
    "kernels": kernels,
    "scaling": scaling,
    "step": step,
}
