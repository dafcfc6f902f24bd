"""Rewrites the tables of a Markdown page, and the chart beside it, from the results."""

import re
from pathlib import Path

from harness import BenchError, chart
from harness.results import Results


def publish(results: Results, page: Path) -> None:
    """Each table goes between <!-- NAME --> and <!-- /NAME -->. Those without results stay."""
    if not results.records:
        raise BenchError(f"{results.path} has no results; run ./dev bench first")
    picture = page.with_suffix(".svg")
    tables = results.tables()
    tables["goals"] = f"![Each ratio and its target]({picture.name})\n\n{tables['goals']}"
    text = page.read_text(encoding="utf-8")
    for name, table in tables.items():
        place = re.search(f"<!-- {name} -->(.*)<!-- /{name} -->", text, re.DOTALL)
        if not place:
            raise BenchError(f"{page} lacks <!-- {name} --> and <!-- /{name} -->")
        text = f"{text[: place.start(1)]}\n\n{table}\n\n{text[place.end(1) :]}"
    picture.write_text(chart.draw(results.goals()), encoding="utf-8")
    page.write_text(text, encoding="utf-8")
