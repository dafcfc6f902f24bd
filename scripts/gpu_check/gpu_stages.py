"""The stages of the GPU check. Each takes its time limit, in seconds."""

import json
import re
import statistics
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec

from gpu_machine import PACK, Finished, Programs, execute, find_sanitizer

EWT = PACK / "en_ewt-ud-train.conllu"
SAMPLE = PACK / "examples/tagger/sample"
TIMED_PASSES = 3
EACH_OP_ONCE = ["test-suite", "both types agree*"]


@dataclass(frozen=True)
class Outcome:
    verdict: str  # passed, FAILED or skipped
    remark: str
    output: str = ""
    words_per_second: float | None = None


@dataclass(frozen=True)
class Stage:
    name: str
    seconds: float
    run: Callable[[float], Outcome]


def judge(finished: Finished) -> Outcome:
    if finished.status is None:
        return Outcome("FAILED", "its time ran out", finished.output)
    if finished.status != 0:
        remark = f"status {finished.status}: {finished.last_line()}"
        return Outcome("FAILED", remark, finished.output)
    return Outcome("passed", finished.last_line(), finished.output)


def judge_speed(finished: Finished, speeds: list[float]) -> Outcome:
    if finished.status != 0:
        return judge(finished)
    if len(speeds) != TIMED_PASSES:
        return Outcome("FAILED", "it did not print its speeds", finished.output)
    speed = statistics.median(speeds)
    remark = f"{speed:,.0f} words/s ({min(speeds):,.0f} to {max(speeds):,.0f})"
    return Outcome("passed", remark, finished.output, speed)


def judge_passes(finished: Finished) -> Outcome:
    """Of a program that prints a line of JSON for each pass, with its loss if that must fall."""
    passes = [*map(json.loads, re.findall(r'^{"seconds".*}$', finished.output, re.MULTILINE))]
    losses = [each["loss"] for each in passes if "loss" in each]
    if finished.status == 0 and losses and not losses[-1] < losses[0]:
        return Outcome("FAILED", "the loss did not fall", finished.output)
    return judge_speed(finished, [each["words"] / each["seconds"] for each in passes])


class Stages:
    """A rehearsal checks on the simulated device, and trains on the CPU with little data."""

    def __init__(self, programs: Programs, rehearsal: bool) -> None:
        self.programs, self.rehearsal = programs, rehearsal
        self.checked_on, self.timed_on = ("simulated", "cpu") if rehearsal else ("cuda", "cuda")
        self.data = EWT if EWT.is_file() else SAMPLE / "train.conllu"
        if rehearsal:
            self.data = SAMPLE / "dev.conllu"
        self.encoder_arguments = [self.timed_on, "1" if rehearsal else "50", str(TIMED_PASSES)]

    def all(self) -> list[Stage]:
        """The limits add up to more than the whole run has, so what matters most comes first."""
        cudnn = {"AUTODIFF_CUDNN": "1", "AUTODIFF_FAMILY": "recurrent"}
        of_kernels = EACH_OP_ONCE[1] if self.rehearsal else "~[#rules]"
        return [
            Stage("conformance", 30, partial(self.conformance, [])),
            Stage("conformance-cudnn", 30, partial(self.conformance, ["--cudnn"])),
            Stage("train-cnn", 20, partial(self.train, "cnn", [])),
            Stage("train-bilstm", 20, partial(self.train, "bilstm", [])),
            Stage("train-bilstm-cudnn", 20, partial(self.train, "bilstm", ["--cudnn"])),
            Stage("torch-cnn", 60, partial(self.peer, "torch", "cnn")),
            Stage("torch-bilstm", 45, partial(self.peer, "torch", "bilstm")),
            Stage("train-encoder", 20, self.encoder_steps),
            Stage("torch-encoder", 40, self.peer_encoder_steps),
            Stage("test-cuda", 90, self.device_tests),
            Stage("suite", 120, partial(self.suite, "~[#rules]", {})),
            Stage("higher-derivatives", 120, partial(self.suite, "[#rules]", {})),
            Stage("memcheck", 60, partial(self.sanitize, "memcheck", self.cases([]))),
            Stage("memcheck-suite", 120, partial(self.sanitize, "memcheck", EACH_OP_ONCE)),
            Stage("suite-cudnn", 60, partial(self.suite, of_kernels, cudnn)),
            Stage("racecheck", 60, partial(self.sanitize, "racecheck", self.cases([]))),
            Stage("racecheck-suite", 120, partial(self.sanitize, "racecheck", EACH_OP_ONCE)),
            Stage("synccheck", 45, partial(self.sanitize, "synccheck", self.cases([]))),
            Stage(
                "memcheck-cudnn", 60, partial(self.sanitize, "memcheck", self.cases(["--cudnn"]))
            ),
            Stage("torch-cnn-compiled", 120, partial(self.peer, "torch-compiled", "cnn")),
        ]

    def cases(self, flags: list[str]) -> list[str]:
        return ["autodiff-conformance", "--device", self.checked_on, *flags, "cases"]

    def conformance(self, flags: list[str], seconds: float) -> Outcome:
        return judge(self.programs.run(self.cases(flags), seconds))

    def sanitize(self, tool: str, command: list[str], seconds: float) -> Outcome:
        sanitizer = find_sanitizer()
        if sanitizer is None:
            return Outcome("skipped", "compute-sanitizer is not on the PATH or in the toolkit")
        under = [sanitizer, "--tool", tool, "--error-exitcode", "1", "--print-limit", "20"]
        finished = self.programs.run(command, seconds, {"AUTODIFF_DEVICE": self.checked_on}, under)
        if "Device not supported" in finished.output:  # as in some sandboxes
            return Outcome("skipped", "compute-sanitizer refuses this device", finished.output)
        return judge(finished)

    def suite(self, tests: str, variables: dict[str, str], seconds: float) -> Outcome:
        few = {"AUTODIFF_FAMILY": "scan"} if self.rehearsal else {}
        variables = {"AUTODIFF_DEVICE": self.checked_on, **few, **variables}
        command = ["test-suite", "--filenames-as-tags", tests]
        return judge(self.programs.run(command, seconds, variables))

    def device_tests(self, seconds: float) -> Outcome:
        command = ["test-cuda", "*recurrent layer*,*gradient penalty*" if self.rehearsal else "*"]
        return judge(self.programs.run(command, seconds, {"AUTODIFF_DEVICE": self.checked_on}))

    def train(self, network: str, flags: list[str], seconds: float) -> Outcome:
        """The first epoch warms up."""
        with tempfile.TemporaryDirectory() as folder:
            command = ["autodiff-tagger", "train", "--preset", f"reference-{network}", *flags]
            command += ["--device", self.timed_on, "--epochs", str(1 + TIMED_PASSES)]
            command += ["--train", str(self.data), "--out", f"{folder}/model.safetensors"]
            finished = self.programs.run(command, seconds)
        epochs = re.findall(r"^epoch .*loss (\S+).* (\d+) words/s", finished.output, re.MULTILINE)
        if finished.status == 0 and epochs and not float(epochs[-1][0]) < float(epochs[0][0]):
            return Outcome("FAILED", "the loss did not fall", finished.output)
        return judge_speed(finished, [float(speed) for _, speed in epochs[1:]])

    def peer(self, peer: str, network: str, seconds: float) -> Outcome:
        if find_spec("torch") is None:
            return Outcome("skipped", f"{sys.executable} has no PyTorch")
        if self.rehearsal and peer == "torch-compiled":
            return Outcome("skipped", "compiling is too slow for a rehearsal")
        command = [sys.executable, "peers/tagger.py", peer, network, str(self.data), "4"]
        command += ["--device", self.timed_on]
        return judge_passes(execute(command, seconds, text="train\n" * TIMED_PASSES))

    def encoder_steps(self, seconds: float) -> Outcome:
        command = ["bench-encoder_step", *self.encoder_arguments]
        return judge_passes(self.programs.run(command, seconds))

    def peer_encoder_steps(self, seconds: float) -> Outcome:
        if find_spec("torch") is None:
            return Outcome("skipped", f"{sys.executable} has no PyTorch")
        command = [sys.executable, "peers/encoder_step.py", *self.encoder_arguments]
        return judge_passes(execute(command, seconds))
