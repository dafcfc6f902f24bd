"""Runs autodiff and its peers side by side, and prints the results as Markdown."""

import argparse
import json
import shlex
import sys
from datetime import UTC, datetime
from pathlib import Path

from harness import ROOT, BenchError, Table, machine, positive_int, tagger_table

TABLES: dict[str, Table] = {"tagger": tagger_table}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("--table", nargs="+", choices=list(TABLES), default=list(TABLES), help="default: all")
    add("--repeats", type=positive_int, default=3, metavar="N", help="default: 3")
    add("--peers", type=Path, required=True, metavar="DIR", help="their environment; ./dev sets it")
    add("--bin", type=Path, default=ROOT / "build/bin", metavar="DIR", help="our programs")
    for name, table in TABLES.items():
        table.add_arguments(parser.add_argument_group(f"the {name} table"))
    return parser.parse_args()


def command_line() -> str:
    """As it was typed: ./dev puts --peers first."""
    arguments = sys.argv[3:] if sys.argv[1] == "--peers" else sys.argv[1:]
    return shlex.join(["./dev", "bench", *arguments])


def main() -> None:
    args = parse_arguments()
    setting = {**machine.describe(args.peers), "Command": command_line()}
    figures: dict[str, object] = {"setting": setting}
    record = ROOT / "build/bench" / f"{datetime.now(UTC):%Y%m%d-%H%M%S}.json"
    record.parent.mkdir(parents=True, exist_ok=True)
    for name in args.table:
        result = TABLES[name].run(args)
        figures[name] = result.figures
        record.write_text(json.dumps(figures, indent=2) + "\n", encoding="utf-8")
        print(result.markdown, end="\n\n", flush=True)
    for label, text in setting.items():
        print(f"- {label}: {text}")
    print(f"The raw figures are in {record}", file=sys.stderr)


if __name__ == "__main__":
    try:
        main()
    except (BenchError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
