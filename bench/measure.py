"""Times LIBSVM-style commands."""

import re
import shlex
import subprocess
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from formats import read_bytes
from results import Result

# Our --timing line, and ThunderSVM's own clock.
TIMING = re.compile(r"^timing: (.*?)(?: device=(.*))?$", re.MULTILINE)
THUNDERSVM_TIMING = re.compile(r"all training time = (\S+)")
FOLD_SCORE = re.compile(
    r"^Cross Validation (?:Accuracy|Mean squared error) = ([^%\s]+)", re.MULTILINE
)


class Failed(Exception):
    """A command failed, or ran out of time."""


@dataclass
class Plan:
    warm_ups: int
    repeats: int
    patience: float  # seconds after which a command is not run again
    timeout: float


@dataclass
class Run:
    seconds: dict[str, float]  # "command", and each phase that the command timed itself
    device: str
    output: str


def expand(template: str, verb: str) -> list[str]:
    """Makes "bin/svm-{} --timing" into the words of a command to train or to predict."""
    return [word.replace("{}", verb) for word in shlex.split(template)]


def run_once(command: list[str], timeout: float) -> Run:
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        began = time.perf_counter()
        try:
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        except OSError as error:
            raise Failed(error) from error
        # Popen.wait() with a timeout polls, which would blur the times of small jobs.
        alarm = threading.Timer(timeout, process.kill)
        alarm.daemon = True
        alarm.start()
        process.wait()
        elapsed = time.perf_counter() - began
        alarm.cancel()
        log.seek(0)
        output = log.read()
    if elapsed >= timeout:
        raise Failed(f"not finished in {timeout:.3g} s")
    if process.returncode != 0:
        last_line = " ".join(output.strip().rpartition("\n")[2].split())
        raise Failed(f"status {process.returncode}: {last_line}")

    run = Run({"command": elapsed}, "", output)
    if timing := TIMING.search(output):
        run.seconds |= {k: float(v) for k, v in re.findall(r"(\w+)=(\S+)", timing[1])}
        run.device = timing[2] or ""
    elif timing := THUNDERSVM_TIMING.search(output):
        run.seconds["train"] = float(timing[1])
    return run


def run_best(command: list[str], plan: Plan) -> Run:
    """The last run, with each phase's least time. Warm-ups count only for want of others."""
    runs: list[Run] = []
    while len(runs) < plan.warm_ups + plan.repeats:
        runs.append(run_once(command, plan.timeout))
        if sum(run.seconds["command"] for run in runs) > plan.patience:
            break
    timed, last = runs[plan.warm_ups :] or runs, runs[-1]
    last.seconds = {phase: min(run.seconds[phase] for run in timed) for phase in last.seconds}
    return last


def time_training(command: list[str], plan: Plan) -> Result:
    run = run_best(command, plan)
    result = {"train_command": f"{run.seconds['command']:.6f}", "device": run.device}
    for phase in run.seconds.keys() & {"read", "start", "train", "write"}:
        result[phase] = f"{run.seconds[phase]:.6f}"
    if score := FOLD_SCORE.search(run.output):
        result["score"] = score[1]
    return result


def time_prediction(command: list[str], plan: Plan) -> Result:
    run = run_best(command, plan)
    result = {"predict_command": f"{run.seconds['command']:.6f}"}
    if "predict" in run.seconds:
        result["predict"] = f"{run.seconds['predict']:.6f}"
    return result


def first_numbers(path: Path) -> list[float]:
    """The label on each line of a data file or a file of predictions."""
    words = (line.split(None, 1)[0] for line in read_bytes(path).splitlines())
    return [float(word) for word in words if word != b"labels"]


def score(test: Path, predictions: Path, regression: bool) -> str:
    """The mean squared error, or the accuracy in percent."""
    truth, answers = first_numbers(test), first_numbers(predictions)
    if len(truth) != len(answers):
        raise Failed(f"{len(answers)} predictions for {len(truth)} rows")
    pairs = zip(truth, answers, strict=True)
    return f"{fmean((t - a) ** 2 if regression else 100 * (t == a) for t, a in pairs):.6g}"
