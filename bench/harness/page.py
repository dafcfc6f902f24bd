"""Rewrites the tables of Markdown pages, and the chart beside the first, from the results."""

import re
from collections.abc import Sequence
from pathlib import Path

from harness import BenchError, chart
from harness.results import Results


def publish(results: Results, pages: Sequence[Path]) -> None:
    """Each table goes between <!-- NAME --> and <!-- /NAME -->. Those without results stay."""
    if not results.records:
        raise BenchError(f"{results.path} has no results; run ./dev bench first")
    picture = pages[0].with_suffix(".svg")
    tables = results.tables()
    tables["goals"] = f"![Each ratio and its target]({picture.name})\n\n{tables['goals']}"
    texts = {page: page.read_text(encoding="utf-8") for page in pages}
    for name, table in tables.items():
        for page, text in texts.items():
            if place := re.search(f"<!-- {name} -->(.*)<!-- /{name} -->", text, re.DOTALL):
                texts[page] = f"{text[: place.start(1)]}\n\n{table}\n\n{text[place.end(1) :]}"
                break
        else:
            raise BenchError(f"no page has <!-- {name} --> and <!-- /{name} -->")
    picture.write_text(chart.draw(results.goals()), encoding="utf-8")
    for page, text in texts.items():
        page.write_text(text, encoding="utf-8")
