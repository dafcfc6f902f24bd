"""Finds the faults in what Doxygen made."""

import re
from functools import cache
from pathlib import Path
from xml.etree import ElementTree


def has_comment(element: ElementTree.Element) -> bool:
    parts = element.findall("briefdescription") + element.findall("detaileddescription")
    return any(text.strip() for part in parts for text in part.itertext())


def undocumented(xml: Path) -> list[str]:
    """The public classes, members, functions, aliases, macros and enumerators without a comment."""
    faults = set()
    for path in xml.glob("*.xml"):
        for element in ElementTree.parse(path).iterfind(".//*[location]"):
            name = element.findtext("name") or element.findtext("compoundname")
            if (
                element.get("prot") == "private"
                or element.get("kind") in ("file", "dir", "page")
                or name == "std"
            ):
                continue
            place = element.findall("location")[0].get("file")
            if not has_comment(element):
                faults.add(f"{place}: {name} is not documented")
            for value in element.iterfind("enumvalue"):
                if not has_comment(value):
                    faults.add(f"{place}: {name}::{value.findtext('name')} is not documented")
    return sorted(faults)


@cache
def anchors(page: Path) -> set[str]:
    return set(re.findall(r' (?:id|name)="([^"]+)"', page.read_text(encoding="utf-8")))


def dead_links(html: Path) -> list[str]:
    """The guide's links that lead to no file, or to no heading in it."""
    faults = []
    for page in [html / "index.html", *sorted(html.glob("guide-*.html"))]:
        for link in re.findall(r'(?:href|src)="([^":]+)"', page.read_text(encoding="utf-8")):
            file, _, anchor = link.partition("#")
            target = html / (file or page.name)
            if not target.exists() or (anchor and anchor not in anchors(target)):
                faults.append(f"{page.name}: the link to {link} is dead")
    return faults
