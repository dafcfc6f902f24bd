"""Runs autodiff and its peers side by side, keeps the results as JSON, and prints the tables."""

import argparse
import sys
import time
from dataclasses import fields
from pathlib import Path

from harness import ROOT, BenchError, Options, machine, page
from harness.results import Results, select
from harness.sections import SECTIONS, compiled

PAGES = [ROOT / "docs/performance.md", ROOT / "docs/distributed.md"]


def positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parts = "".join(f"\n  {name}: {' '.join(section.PARTS)}" for name, section in SECTIONS.items())
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description=__doc__,
        epilog=f"sections and their parts:{parts}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    action = parser.add_mutually_exclusive_group().add_argument
    action("--only", nargs="+", metavar="NAME", help="sections or parts, as in: threads tagger/cnn")
    action("--show", action="store_true", help="measure nothing; print the stored results")
    action("--publish", action="store_true", help="measure nothing; write them into the docs")
    add(
        "--results",
        type=Path,
        default=ROOT / "build/bench/results.json",
        metavar="FILE",
        help="a run replaces its own parts in it (default: build/bench/results.json)",
    )
    add("--repeats", type=positive_int, default=3, metavar="N", help="default: 3")
    add(
        "--peer-seconds",
        type=float,
        default=1.5,
        metavar="S",
        help="the length of a peer's sample of batches; inf is the whole file (default: 1.5)",
    )
    add("--data", type=Path, metavar="DIR", help="has en_ewt-ud-train.conllu")
    add("--peers", type=Path, required=True, metavar="DIR", help="their environment; ./dev sets it")
    add(
        "--bin",
        dest="programs",
        type=Path,
        default=ROOT / "build/bin",
        metavar="DIR",
        help="our programs",
    )
    add = parser.add_argument_group("for programs, sweep, derivatives and compiled").add_argument
    add(
        "--call-seconds",
        type=float,
        default=0.2,
        metavar="S",
        help="how long to repeat a program; a random case gets a twentieth (default: 0.2)",
    )
    add("--seed", type=int, default=1, metavar="N", help="of the random cases (default: 1)")
    add("--reuse-peers", action="store_true", help="take their times from their last run, if any")
    add("--avx2", action="store_true", help="keep us and the peers from using AVX-512")
    return parser.parse_args()


def measure(parts: list[str], options: Options, results: Results) -> None:
    setting = machine.describe(options.peers)
    setting["Sampling"] = (
        f"{options.repeats} repeats, {options.peer_seconds} s of each peer in each"
    )
    if options.seed != 1:
        setting["Seed of the random cases"] = str(options.seed)
    if options.avx2:
        setting["Vectors"] = "AVX2 at most, in the programs and the random cases"
    if options.reuse_peers:
        setting["**Not side by side**"] = "the peers' times may be from an earlier run"
    start = time.monotonic()
    included = {
        whole: part for whole, part in compiled.INCLUDES.items() if {whole, part} <= set(parts)
    }
    for name in parts:
        if name in included.values():
            continue
        print(f"{name}, at {time.monotonic() - start:.0f} s", file=sys.stderr)
        section, _, part = name.partition("/")
        load = machine.OtherLoad()
        figures = SECTIONS[section].measure_part(part, options)
        other_load = round(load.cores(), 2)
        results.add(name, figures, setting, other_load)
        if name in included:
            results.add(included[name], figures, setting, other_load)
    print(f"The results are in {results.path}", file=sys.stderr)


def main() -> None:
    args = parse_arguments()
    results = Results(args.results)
    if args.publish:
        return page.publish(results, PAGES)
    if not args.show:
        parts = select(args.only or SECTIONS)
        options = Options(**{field.name: getattr(args, field.name) for field in fields(Options)})
        measure(parts, options, results)
        results.records = {part: results.records[part] for part in parts}
    print("\n\n".join(results.tables().values()))


if __name__ == "__main__":
    try:
        main()
    except (BenchError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
