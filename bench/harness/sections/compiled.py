"""The programs through ad::compile, against the faster of eager PyTorch and jit-compiled JAX."""

import os
from collections.abc import Callable, Mapping
from functools import partial
from statistics import geometric_mean, median

from harness import BenchError, Figures, Goal, Options, calls, markdown
from harness.compare import US, interleave
from harness.sections import derivatives, programs
from harness.sections.programs import PEERS

FIELDS = "other-fields"  # have means of their own, and no goals
GROUPS = {
    **programs.GROUPS,
    "derivatives": derivatives.PROGRAMS,
    FIELDS: ["heat", "black_scholes", "sinkhorn", "gru_by_hand", "hierarchical", "total_variation"],
}
PARTS = list(GROUPS)
# These parts of other sections time the same plain calls and peers, and can use our figures.
INCLUDES = {
    **{f"compiled/{group}": f"programs/{group}" for group in programs.GROUPS},
    "compiled/derivatives": "derivatives/programs",
}

COMPILED, TWO_THREADS = "compiled", "compiled, 2 threads"  # US is the plain call
LONG_SECONDS = 0.002  # a program that takes longer should gain from a second thread
MEAN, LEAST, COMPILING, THREADS = 1.1, 0.5, 5, 1.5

Programs = Mapping[str, Figures]


def measure_part(part: str, options: Options) -> Figures:
    """As calls.compare gives them, and beside the contestants "compiling" and "requests"."""
    names = GROUPS[part]
    commands = programs.commands(names, options)
    contestants = calls.contestants(commands, " ".join(names), options)
    command = [*commands[US], "--compiled"]
    contestants[COMPILED] = partial(calls.run, command, options)
    if len(os.sched_getaffinity(0)) > 1:
        contestants[TWO_THREADS] = partial(calls.run, [*command, "--threads", "2"], options, 2)
    repeats = interleave(part, contestants, options.repeats)
    for reports in repeats:
        check(reports)
    figures = calls.seconds_by_call(repeats)
    for name, found in figures.items():
        found["compiling"] = {
            who: [compiling_seconds(r[who][name]) for r in repeats] for who in (COMPILED, "jax")
        }
        found["requests"] = [
            max(r[COMPILED][name][kind] for r in repeats)
            for kind in ("tensor_requests", "new_requests")
        ]
    return figures


def check(reports: Mapping[str, Figures]) -> None:
    for ours in (US, COMPILED):
        calls.check({who: reports[who] for who in (ours, *PEERS)}, ours)
    for name, report in reports.get(TWO_THREADS, {}).items():
        if report["digests"] != reports[COMPILED][name]["digests"]:
            raise BenchError(f"{name}: the compiled results depend on the number of threads")


def compiling_seconds(report: Figures) -> float:
    """A microsecond at least, as noise could make the first call the fastest."""
    return float(max(report["first_seconds"] - report["seconds"], 1e-6))


def speed(seconds: Figures, *others: str, who: str = COMPILED) -> float:
    """The median, over repeats, of its speed divided by that of the fastest of the others."""
    return float(
        median(min(seconds[other][i] for other in others) / s for i, s in enumerate(seconds[who]))
    )


def to_peers(program: Figures) -> float:
    return speed(program, *PEERS)


def to_plain(program: Figures) -> float:
    return speed(program, US)


def compiling_to_jax(program: Figures) -> float:
    return speed(program["compiling"], "jax")


def to_one_thread(program: Figures) -> float:
    return speed(program, COMPILED, who=TWO_THREADS)


def long_ones(chosen: Programs) -> Programs:
    return {
        name: program
        for name, program in chosen.items()
        if TWO_THREADS in program and median(program[COMPILED]) > LONG_SECONDS
    }


def mean(ratio: Callable[[Figures], float], chosen: Programs) -> float:
    return geometric_mean(map(ratio, chosen.values()))


def worst(ratio: Callable[[Figures], float], chosen: Programs) -> tuple[float, str]:
    return min((ratio(program), name) for name, program in chosen.items())


def judged_and_others(parts: Mapping[str, Figures]) -> tuple[Programs, Programs]:
    judged = programs.merged({part: found for part, found in parts.items() if part != FIELDS})
    return judged, parts.get(FIELDS, {})


def call_rows(chosen: Programs) -> list[list[str]]:
    def ratios(some: Programs) -> list[str]:
        threads = f"{mean(to_one_thread, long):.2f}×" if (long := long_ones(some)) else ""
        return [f"**{mean(to_peers, some):.2f}×**", f"{mean(to_plain, some):.2f}×", threads]

    timed = (COMPILED, US, *PEERS)
    rows = [
        [f"`{name}`", *(f"{1000 * median(p[who]):.3f}" for who in timed), *ratios({name: p})]
        for name, p in chosen.items()
    ]
    blanks = [""] * len(timed)
    lowest = f"**{worst(to_peers, chosen)[0]:.2f}×**", f"{worst(to_plain, chosen)[0]:.2f}×"
    return [
        *rows,
        [f"Geometric mean of {len(chosen)}", *blanks, *ratios(chosen)],
        [f"Worst of {len(chosen)}", *blanks, *lowest, ""],
    ]


def cost_rows(chosen: Programs) -> list[list[str]]:
    rows = [
        [
            f"`{name}`",
            *(f"{1000 * median(p['compiling'][who]):.1f}" for who in (COMPILED, "jax")),
            f"**{compiling_to_jax(p):.1f}×**",
            *(f"{count:,}" for count in p["requests"]),
        ]
        for name, p in chosen.items()
    ]
    lowest = f"**{worst(compiling_to_jax, chosen)[0]:.1f}×**"
    most = (f"{max(p['requests'][kind] for p in chosen.values()):,}" for kind in (0, 1))
    return [*rows, [f"Worst of {len(chosen)}", "", "", lowest, *most]]


def table(parts: Mapping[str, Figures]) -> str:
    sets = [chosen for chosen in judged_and_others(parts) if chosen]
    times = ["Milliseconds", "Compiled", "Plain", "PyTorch", "JAX, compiled"]
    ratios = ["Ratio to the faster peer", "to plain", "2 threads to 1"]
    compiling = ["Milliseconds to compile", US, "JAX", "Ratio"]
    requests = ["A later call's requests: tensors", "`operator new`"]
    return "\n\n".join(
        markdown.table(header, [row for chosen in sets for row in rows(chosen)])
        for header, rows in ((times + ratios, call_rows), (compiling + requests, cost_rows))
    )


def goals(parts: Mapping[str, Figures]) -> list[Goal]:
    judged, _ = judged_and_others(parts)
    if not judged:
        return []

    def at_worst(work: str, against: str, ratio: Callable[[Figures], float], least: float) -> Goal:
        lowest, name = worst(ratio, judged)
        return Goal(f"{work}: {name}", against, lowest, least)

    count = len(judged)
    without_requests = sum(not any(program["requests"]) for program in judged.values())
    found = [
        Goal(f"Mean of {count} compiled programs", "the faster peer", mean(to_peers, judged), MEAN),
        at_worst("Worst compiled program", "the faster peer", to_peers, LEAST),
        at_worst("Least gain from compiling", "the plain call", to_plain, 1),
        at_worst("Worst time to compile", "JAX", compiling_to_jax, COMPILING),
        Goal(
            "Compiled programs that allocate nothing", f"all {count}", without_requests / count, 1
        ),
    ]
    if long := long_ones(judged):
        work = f"Mean of {len(long)} compiled programs, 2 threads"
        found.append(Goal(work, "1 thread", mean(to_one_thread, long), THREADS))
    return found
