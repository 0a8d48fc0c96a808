#!/usr/bin/env python3
"""Trains on synthetic data of many shapes, on each device, and shows how well `auto` chooses.

Each cell has the seconds of training alone, and then those of the whole command.
"""

import argparse
import shlex
import sys
import tempfile
import time
from pathlib import Path

from formats import parse_flags
from measure import Failed, Plan, time_training
from results import Result, print_markdown, read_table, seconds, speedup, write_table
from run import check_model
from synthetic import Shape, write_set


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("command", type=shlex.split, help="clsvm's svm-train")
    add(
        "--shapes",
        type=Path,
        default=Path(__file__).with_name("shapes.tsv"),
        help="a TSV table of shape, rows, features, density, classes and options",
    )
    add("--only", type=lambda text: text.split(","), metavar="SHAPE,...")
    add("--devices", type=lambda text: text.split(","), default="gpu,cpu,auto", metavar="NAME,...")
    add("--timeout", type=float, default=20, metavar="SECONDS", help="for each run")
    add(
        "--patience",
        type=float,
        default=4,
        metavar="SECONDS",
        help="stop repeating a command once its runs have taken this long",
    )
    add("--budget", type=float, default=500, metavar="SECONDS", help="for the whole sweep")
    add("--check", action="store_true", help="check the optimality of each model")
    add("--output", type=Path, metavar="TSV", help="rewritten after each shape")
    return parser.parse_args()


def run_shape(
    arguments: argparse.Namespace, row: Result, deadline: float, folder: Path
) -> list[Result]:
    shape = Shape(
        int(row["rows"]), int(row["features"]), float(row["density"]), int(row["classes"])
    )
    data, model = folder / "data", folder / "model"
    length, distance = write_set(data, shape, seed=0)
    options = shlex.split(row.get("options", ""))
    flags = parse_flags(options)
    if "-g" not in flags:
        options += ["-g", f"{2 / distance if flags.get('-t', '2') == '2' else 1 / length:.3g}"]

    results = []
    for device in arguments.devices:
        timeout = min(arguments.timeout, deadline - time.monotonic())
        if timeout <= 0:
            break
        result = {"case": row["shape"], "solver": device}
        command = [*arguments.command, "-q", "--timing", "--device", device, *options]
        try:
            plan = Plan(warm_ups=1, repeats=3, patience=arguments.patience, timeout=timeout)
            result |= time_training([*command, str(data), str(model)], plan)
            if arguments.check and "-v" not in flags:
                result |= check_model(None, options, data, model)
        except Failed as failure:
            result["verdict"] = str(failure)
        results.append(result)
    return results


def describe(result: Result) -> str:
    times = [f"{float(result[key]):.3g}" for key in ("train", "train_command") if key in result]
    verdict = result.get("verdict", "ok")
    return " / ".join(times + [verdict] * (verdict != "ok"))


def summary(results: list[Result], devices: list[str]) -> list[str]:
    shape, by_device = results[0]["case"], {result["solver"]: result for result in results}
    times = seconds(results, "train_command").get(shape, {})
    gain = speedup(times, "auto", [device for device in devices if device != "auto"])
    cells = [describe(by_device.get(device, {})) for device in devices]
    chosen = by_device.get("auto", {}).get("device", "")
    return [shape, *cells, f"{1 / gain:.2f}x" if gain else "-", chosen[:16]]


def main() -> None:
    arguments = parse_arguments()
    deadline = time.monotonic() + arguments.budget
    shapes = {row["shape"]: row for row in read_table(arguments.shapes)}
    if unknown := set(arguments.only or []) - set(shapes):
        sys.exit(f"{arguments.shapes} has no shape {', '.join(sorted(unknown))}")
    results: list[Result] = []
    table = [["Shape", *arguments.devices, "auto / best", "auto chose"]]
    for name in arguments.only or shapes:
        latest = []
        if time.monotonic() < deadline:
            with tempfile.TemporaryDirectory() as folder:
                latest = run_shape(arguments, shapes[name], deadline, Path(folder))
        if not latest:
            print(f"{name}: left out, as the time is up", file=sys.stderr)
            continue
        results += latest
        table.append(summary(latest, arguments.devices))
        print(*table[-1], sep="\t", file=sys.stderr)
        if arguments.output:
            write_table(arguments.output, results)
    print_markdown(table)


if __name__ == "__main__":
    main()
