#!/usr/bin/env python3
"""Draws results: a panel for each table, a line for each case, a mark for each solver."""

import argparse
from pathlib import Path

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from results import MEASURES, Result, distinct, read_table, seconds, speedup
from run import named

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9"]
MARKERS = "osD^vP"
STYLE = {"svg.fonttype": "none", "svg.hashsalt": "clsvm", "text.parse_math": False}


def draw_panel(axes: Axes, results: list[Result], measure: str, all_solvers: list[str]) -> None:
    subject, *peers = distinct(results, "solver")
    times = {case: row for case, row in seconds(results, measure).items() if subject in row}
    for line, row in enumerate(times.values()):
        axes.hlines(line, min(row.values()), max(row.values()), color="0.8", zorder=1)
        if gain := speedup(row, subject, peers):
            place = axes.get_yaxis_transform()
            axes.text(1.02, line, f"{gain:.1f}x", transform=place, va="center", weight="bold")
    for solver in subject, *peers:
        marks = [(row[solver], line) for line, row in enumerate(times.values()) if solver in row]
        look = all_solvers.index(solver) % len(COLOURS)
        if marks:
            x, y = zip(*marks, strict=True)
            axes.plot(x, y, MARKERS[look], color=COLOURS[look], label=solver)
    axes.text(1.02, 1, "vs best\npeer", transform=axes.transAxes, va="bottom", size="small")
    axes.set_yticks(range(len(times)), list(times))
    axes.set(xscale="log", xlabel=f"{MEASURES[measure]}, seconds", ylim=(len(times) - 0.5, -0.5))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")
    axes.grid(axis="x", color="0.92")
    axes.tick_params(axis="y", length=0)
    axes.spines[["left", "top", "right"]].set_visible(False)
    axes.legend(
        loc="lower center",
        bbox_to_anchor=(0.5, 0.99),
        ncols=4,
        frameon=False,
        handletextpad=0,
        columnspacing=1,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chart", type=Path, help="its ending gives the format, such as .svg")
    parser.add_argument("panels", nargs="+", type=named, metavar="TITLE=TSV")
    parser.add_argument("--measure", choices=MEASURES, default="train")
    arguments = parser.parse_args()
    tables = {title: read_table(Path(path)) for title, path in arguments.panels}
    solvers = distinct((result for table in tables.values() for result in table), "solver")
    lines = max(len(distinct(table, "case")) for table in tables.values())
    with rc_context(STYLE):
        figure = Figure((5.5 * len(tables), 1.4 + 0.26 * lines), layout="constrained")
        for axes, title in zip(
            figure.subplots(1, len(tables), squeeze=False)[0], tables, strict=True
        ):
            draw_panel(axes, tables[title], arguments.measure, solvers)
            axes.set_title(title, pad=26, weight="bold")
        figure.savefig(arguments.chart, metadata={"Date": None})


if __name__ == "__main__":
    main()
