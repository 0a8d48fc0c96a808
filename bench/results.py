"""Tables of results: one row for each case and solver, kept as TSV and printed with ratios."""

import csv
from collections.abc import Iterable
from pathlib import Path
from statistics import geometric_mean

Result = dict[str, str]

MEASURES = {
    "train": "Training alone",
    "train_command": "Whole training command",
    "predict": "Prediction alone",
    "predict_command": "Whole prediction command",
}
COLUMNS = ["case", "solver", "programs", *MEASURES, "read", "start", "write"]
COLUMNS += ["score", "objective", "gap", "verdict", "device"]


def read_table(path: Path) -> list[Result]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        rows = csv.DictReader(file, delimiter="\t")
        return [{key: value for key, value in row.items() if value} for row in rows]


def write_table(path: Path, results: list[Result]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, COLUMNS, delimiter="\t", lineterminator="\n")
        writer.writeheader()
        writer.writerows(results)


def distinct(results: Iterable[Result], column: str) -> list[str]:
    return list(dict.fromkeys(result[column] for result in results if column in result))


def seconds(results: list[Result], measure: str) -> dict[str, dict[str, float]]:
    """The times by case and then by solver."""
    times: dict[str, dict[str, float]] = {}
    for result in results:
        if float(result.get(measure, 0)) > 0:
            times.setdefault(result["case"], {})[result["solver"]] = float(result[measure])
    return times


def speedup(times: dict[str, float], subject: str, peers: list[str]) -> float | None:
    """How many times faster the subject is than the best of these peers."""
    others = [times[peer] for peer in peers if peer in times]
    return min(others) / times[subject] if others and subject in times else None


def print_markdown(rows: list[list[str]]) -> None:
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    for row in rows[0], rule, *rows[1:]:
        cells = [row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]
        print("|", " | ".join(cells), "|")


def print_measure(results: list[Result], measure: str, subject: str) -> None:
    times = {case: row for case, row in seconds(results, measure).items() if subject in row}
    if not times:
        return
    solvers = [s for s in distinct(results, "solver") if any(s in row for row in times.values())]
    peers = [solver for solver in solvers if solver != subject]
    rivals = {peer: [peer] for peer in peers} | ({"best": peers} if len(peers) > 1 else {})
    ratios = {case: [speedup(times[case], subject, r) for r in rivals.values()] for case in times}

    rows = [["Case", *solvers, *(f"vs {rival}" for rival in rivals)]]
    for case, row in times.items():
        cells = [f"{row[solver]:.4g}" if solver in row else "-" for solver in solvers]
        rows.append([case, *cells, *(f"{r:.2f}x" if r else "-" for r in ratios[case])])
    kinds = {result["case"]: result["programs"] for result in results if "programs" in result}
    groups = {"one program": "one", "many programs": "many", "all": None}
    for name, kind in groups.items() if peers else ():
        chosen = [ratios[case] for case in times if kind in (None, kinds.get(case))]
        if chosen and (kind is None or len(chosen) < len(times)):
            columns = [[r for r in column if r] for column in zip(*chosen, strict=True)]
            means = [f"{geometric_mean(column):.2f}x" if column else "-" for column in columns]
            rows.append([f"Geometric mean, {name}", *[""] * len(solvers), *means])
    print(f"\n{MEASURES[measure]}, in seconds\n")
    print_markdown(rows)


def print_report(results: list[Result], subject: str) -> None:
    for measure in MEASURES:
        print_measure(results, measure, subject)
    for result in results:
        if result.get("verdict", "ok") != "ok":
            print(f"\n{result['case']}, {result['solver']}: {result['verdict']}")
