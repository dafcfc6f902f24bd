"""Rewrites the README, the changelog and docs/ from GitHub's Markdown into Doxygen's."""

import os
import re
from pathlib import Path

from .headers import group_of

CODE_BLOCK = r"(^ *```[\s\S]*?^ *```$)"
CODE = r"`([^`]+)`"
LINK = r"(?P<image>!?)\[(?P<text>(?:[^\[\]`]|`[^`]+`)+)\]\((?P<file>[^)#]*)(?:#(?P<at>[^)]+))?\)"


def page_id(page: Path) -> str:
    return "index" if page.name == "README.md" else f"guide-{page.stem.lower()}"


def code_span(match: re.Match[str]) -> str:
    """Doxygen's own backticks stumble over quotes and backslashes."""
    text = match[1].replace(r"\|", "|")
    return "<code>" + re.sub(r'[\\@&$#<>%"|*_\[\]]|--', r"\\\g<0>", text) + "</code>"


def convert(page: Path, all_pages: list[Path], root: Path, output: Path) -> str:
    """Gives the headings GitHub's anchors. A link to a public header leads to its reference."""

    def heading(match: re.Match[str]) -> str:
        level, title = match[1], match[2].replace("`", "")
        if level == "#":
            return match[0] if page.name == "README.md" else f"# {title} {{#{page_id(page)}}}"
        anchor = re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
        return f"{level[1:]} {title} {{#{page_id(page)}-{anchor}}}"

    def address(file: str, anchor: str | None) -> str:
        if "://" in file:
            return f"{file}#{anchor}" if anchor else file
        target = (page.parent / file).resolve() if file else page
        if target in all_pages:
            return f"{page_id(target)}.html" + (f"#{page_id(target)}-{anchor}" if anchor else "")
        if target.is_relative_to(root / "include") and "detail" not in target.parts:
            return f"group__{group_of(target.relative_to(root / 'include'))}.html"
        return os.path.relpath(target, output)

    def link(match: re.Match[str]) -> str:
        if match["text"] is None:
            return match[0]
        if match["image"]:
            return f'<img src="{match["file"]}" alt="{match["text"]}"/>'
        return f'<a href="{address(match["file"], match["at"])}">{match["text"]}</a>'

    parts = re.split(CODE_BLOCK, page.read_text(encoding="utf-8"), flags=re.MULTILINE)
    for i in range(0, len(parts), 2):
        prose = re.sub(r"^(#+) (.*)", heading, parts[i], flags=re.MULTILINE)
        parts[i] = re.sub(CODE, code_span, re.sub(f"{CODE}|{LINK}", link, prose))
    return "".join(parts)


def pages(root: Path, output: Path) -> dict[str, str]:
    """By file name. Doxygen lists them in the order of their names, which is the README's."""
    readme = root / "README.md"
    contents = readme.read_text(encoding="utf-8").partition("## Documentation")[2]
    others = sorted([root / "CHANGELOG.md", *root.glob("docs/*.md")])
    others.sort(key=lambda page: len(contents.partition(f"({page.relative_to(root)})")[0]))
    files = {f"{i:02}.md": page for i, page in enumerate(others)} | {"index.md": readme}
    return {name: convert(page, [readme, *others], root, output) for name, page in files.items()}
