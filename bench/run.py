#!/usr/bin/env python3
"""Runs a table of cases against LIBSVM-style commands, checks their models, and prints ratios.

The first solver is compared with the others. The status is 1 if it failed on any case.
"""

import argparse
import functools
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import optimality
from formats import parse_flags, read_data, read_model
from measure import Failed, Plan, expand, score, time_prediction, time_training
from results import Result, distinct, print_report, read_table, write_table

latest_data = functools.lru_cache(maxsize=1)(read_data)


def named(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} does not start with NAME=")
    return name, value


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add(
        "solvers",
        nargs="*",
        type=named,
        metavar="NAME=COMMAND",
        help="{} stands for train or predict, as in 'clsvm=build/svm-{} --timing'",
    )
    add("--data", type=Path, default=Path(), help="the folder of SET.train and SET.test, or .gz")
    add(
        "--cases",
        type=Path,
        default=Path(__file__).with_name("cases.tsv"),
        help="a TSV table of case, data and options",
    )
    add("--only", type=lambda text: text.split(","), metavar="CASE,...")
    add("--skip", type=lambda text: text.split(","), default=[], metavar="CASE[:NAME],...")
    add(
        "--train-options",
        type=named,
        action="append",
        default=[],
        metavar="NAME=OPTIONS",
        help="more options for one solver's training, as in 'libsvm=-m 4000'",
    )
    add(
        "--untimed",
        action="append",
        default=[],
        metavar="NAME",
        help="this solver has no clock, so its whole commands stand in for their main phases",
    )
    add("--warm-ups", type=int, default=1)
    add("--repeats", type=int, default=3, help="the least time of these counts")
    add(
        "--patience",
        type=float,
        default=20,
        metavar="SECONDS",
        help="stop repeating a command once its runs have taken this long",
    )
    add("--timeout", type=float, default=3600, metavar="SECONDS", help="for each run")
    add("--no-predict", action="store_true")
    add("--check", choices=["all", "first", "none"], default="all", help="whose models to check")
    add(
        "--judge",
        type=shlex.split,
        metavar="COMMAND",
        help="check by the status of COMMAND OPTIONS DATA MODEL, and not with optimality.py",
    )
    add(
        "--recorded",
        type=Path,
        action="append",
        default=[],
        metavar="TSV",
        help="results to compare with, as --output writes them; columns may be missing",
    )
    add("--output", type=Path, metavar="TSV", help="rewritten after each result")
    return parser.parse_intermixed_args()


def data_file(folder: Path, name: str) -> Path:
    for path in folder / name, folder / f"{name}.gz":
        if path.exists():
            return path
    raise Failed(f"{folder / name} is missing")


def check_model(judge: list[str] | None, options: list[str], data: Path, model: Path) -> Result:
    if judge:
        done = subprocess.run([*judge, *options, data, model], capture_output=True, text=True)
        said = " ".join((done.stdout + done.stderr).split())
        print(f"  {said}", file=sys.stderr)
        return {"verdict": f"not optimal: {said}" if done.returncode else "ok"}
    try:
        verdict = optimality.check(latest_data(data), read_model(model), options)
    except (optimality.Infeasible, KeyError, ValueError) as error:
        return {"verdict": f"not optimal: {error}"}
    return {
        "objective": f"{verdict.objective:.10g}",
        "gap": f"{verdict.gap:.3g}",
        "verdict": "ok" if verdict.ok else "not optimal",
    }


def class_count(model: Path) -> int:
    with model.open("rb") as lines:
        return next((int(line.split()[1]) for line in lines if line.startswith(b"nr_class ")), 0)


def run_case(arguments: argparse.Namespace, case: Result, result: Result, folder: Path) -> None:
    """Adds to the result step by step, so that a failure keeps what came before it."""
    plan = Plan(arguments.warm_ups, arguments.repeats, arguments.patience, arguments.timeout)
    name, options = result["solver"], shlex.split(case.get("options", ""))
    template, flags = dict(arguments.solvers)[name], parse_flags(options)
    train, model = data_file(arguments.data, f"{case['data']}.train"), folder / "model"
    own = shlex.split(dict(arguments.train_options).get(name, ""))
    command = [*expand(template, "train"), *own, *options, str(train), str(model)]
    result |= time_training(command, plan)
    if "-v" in flags:
        result["programs"] = "many"
        return

    probability = flags.get("-b") == "1"
    if classes := class_count(model):
        result["programs"] = "many" if classes > 2 or probability else "one"
        first = name == arguments.solvers[0][0]
        if arguments.check == "all" or (arguments.check == "first" and first):
            result |= check_model(arguments.judge, options, train, model)
    if not arguments.no_predict:
        test, predictions = data_file(arguments.data, f"{case['data']}.test"), folder / "out"
        command = [*expand(template, "predict"), *(["-b", "1"] if probability else [])]
        result |= time_prediction([*command, str(test), str(model), str(predictions)], plan)
        result["score"] = score(test, predictions, regression=flags.get("-s") in ("3", "4"))


def main() -> None:
    arguments = parse_arguments()
    cases = {case["case"]: case for case in read_table(arguments.cases)}
    if unknown := set(arguments.only or []) - set(cases):
        sys.exit(f"{arguments.cases} has no case {', '.join(sorted(unknown))}")
    recorded = [result for path in arguments.recorded for result in read_table(path)]
    measured: list[Result] = []
    for case in arguments.only or cases:
        for name, _ in arguments.solvers:
            if {case, f"{case}:{name}"} & set(arguments.skip):
                continue
            result = {"case": case, "solver": name}
            try:
                with tempfile.TemporaryDirectory() as folder:
                    run_case(arguments, cases[case], result, Path(folder))
            except Failed as failure:
                result["verdict"] = str(failure)
            if name in arguments.untimed:
                result |= {k.removesuffix("_command"): v for k, v in result.items()}
            print(*(f"{key}={value}" for key, value in result.items() if value), file=sys.stderr)
            measured.append(result)
            # What was measured now replaces what was recorded.
            recorded = [r for r in recorded if (r["case"], r["solver"]) != (case, name)]
            if arguments.output:
                write_table(arguments.output, measured + recorded)

    results = measured + recorded
    if not results:
        sys.exit("nothing to do: name a solver, or give --recorded results")
    if arguments.output:
        write_table(arguments.output, results)
    subject = distinct(results, "solver")[0]
    print_report(results, subject)
    sys.exit(any(r["solver"] == subject and r.get("verdict", "ok") != "ok" for r in measured))


if __name__ == "__main__":
    main()
