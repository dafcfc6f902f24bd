"""One module per table, each of which fits Section."""

from harness import Section
from harness.sections import kernels, scaling, small_op, spacy, step, tagger, threads

SECTIONS: dict[str, Section] = {
    "tagger": tagger,
    "spacy": spacy,
    "threads": threads,
    "small-op": small_op,
    "kernels": kernels,
    "scaling": scaling,
    "step": step,
}
