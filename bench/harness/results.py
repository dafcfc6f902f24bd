"""The JSON file of results: a record for each part, which a later run of that part replaces."""

import json
from collections.abc import Iterable
from pathlib import Path

from harness import BenchError, Figures, Goal, markdown
from harness.sections import SECTIONS

BUSY_CORES = 0.2  # more load than this from other programs is noted beside the figures


def select(names: Iterable[str]) -> list[str]:
    """The parts, as "section/part", that these sections and parts name."""
    known = [f"{name}/{part}" for name, section in SECTIONS.items() for part in section.PARTS]
    chosen = []
    for name in names:
        found = [part for part in known if name in (part, part.partition("/")[0])]
        if not found:
            raise BenchError(f"there is no section or part {name!r}; there are {', '.join(known)}")
        chosen += found
    return list(dict.fromkeys(chosen))


class Results:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            stored = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
        except ValueError as error:
            raise BenchError(f"{path} is not JSON: {error}") from error
        self.records: dict[str, Figures] = stored

    def add(self, part: str, figures: Figures, setting: dict[str, str], other_load: float) -> None:
        self.records[part] = {"setting": setting, "other_load": other_load, "figures": figures}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        draft = self.path.with_suffix(".tmp")
        draft.write_text(json.dumps(self.records, indent=1) + "\n", encoding="utf-8")
        draft.replace(self.path)

    def parts(self, section: str) -> dict[str, Figures]:
        stored = (part for part in select([section]) if part in self.records)
        return {part.partition("/")[2]: self.records[part]["figures"] for part in stored}

    def goals(self) -> list[Goal]:
        measured = (name for name in SECTIONS if self.parts(name))
        return [goal for name in measured for goal in SECTIONS[name].goals(self.parts(name))]

    def tables(self) -> dict[str, str]:
        """Markdown for each section that has results, then the goals and the setting."""
        tables = {
            name: s.table(self.parts(name)) for name, s in SECTIONS.items() if self.parts(name)
        }
        rows = [
            [
                g.work,
                g.against,
                f"**{g.ratio:.2f}×**",
                f"{g.target:.3g}×",
                "yes" if g.met else "**no**",
            ]
            for g in self.goals()
        ]
        goals = markdown.table(["Work", "Against", "Ratio", "Target", "Met"], rows)
        return {**tables, "goals": goals, "setting": self.setting()}

    def setting(self) -> str:
        """A line for each fact, with the parts that it holds for if that is not all of them."""
        parts_by_fact: dict[tuple[str, str], list[str]] = {}
        for part, record in self.records.items():
            facts = list(record["setting"].items())
            if record["other_load"] > BUSY_CORES:
                facts.append(("**Unreliable**", "other programs were running"))
            for fact in facts:
                parts_by_fact.setdefault(fact, []).append(part)
        return "\n".join(
            f"- {label}: {text}"
            + (f" ({', '.join(parts)})" if len(parts) < len(self.records) else "")
            for (label, text), parts in parts_by_fact.items()
        )
