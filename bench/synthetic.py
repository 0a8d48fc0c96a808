#!/usr/bin/env python3
"""Writes a seeded random data set of a given shape in LIBSVM's format, and prints a gamma for it.

Each class is a few overlapping clusters, and class sizes fall off as in Zipf's law. In sparse sets
low indices are the most frequent, as words are in text.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from formats import Integers, Reals
from scipy import sparse

CLUSTERS = 3  # in each class, so that no linear model fits
SPREAD = 0.15  # of values around their cluster's centre
DIGITS = 4  # after the point
BLOCK_ENTRIES = 1 << 20


@dataclass
class Shape:
    rows: int
    features: int
    density: float
    classes: int  # 0 for regression


def draw_pattern(random: np.random.Generator, shape: Shape, rows: int) -> sparse.csr_matrix:
    if shape.density >= 0.1:
        return sparse.csr_matrix(random.random((rows, shape.features)) < shape.density)
    lengths = random.poisson(shape.density * shape.features, rows)
    columns = (shape.features * random.random(lengths.sum()) ** 2).astype(np.int64)
    places = np.repeat(np.arange(rows), lengths), columns
    return sparse.csr_matrix((np.ones(len(columns)), places), (rows, shape.features))


def draw_rows(
    random: np.random.Generator, shape: Shape, rows: int
) -> tuple[Reals, sparse.csr_matrix]:
    classes = shape.classes or 8
    shares = 1 / np.arange(2, classes + 2)
    labels = random.choice(classes, rows, p=shares / shares.sum())
    cluster = labels * CLUSTERS + random.integers(CLUSTERS, size=rows)
    x = draw_pattern(random, shape, rows).astype(float)
    # The centres are a hash of cluster and column, and about five spreads apart in every shape.
    phase = 12.9898 * (np.repeat(cluster, np.diff(x.indptr)) + 1) * (x.indices + 1.618)
    centre = 2 * (43758.5453 * np.sin(phase) % 1) - 1
    reach = min(0.35, 6 * SPREAD / np.sqrt(shape.features * shape.density**2))
    values = 0.5 + reach * centre + random.normal(0, SPREAD, x.nnz)
    x.data = values.round(DIGITS).clip(10.0**-DIGITS, 1 - 10.0**-DIGITS)
    if shape.classes:
        return labels.astype(np.float64) + 1, x
    return np.sin(labels) + np.sin(6 * x[:, 0].toarray().ravel()) + random.normal(0, 0.1, rows), x


def digits_of(numbers: Integers, count: int) -> Integers:
    return np.asarray(numbers[:, None] // 10 ** np.arange(count - 1, -1, -1) % 10 + ord("0"))


def format_rows(labels: Reals, x: sparse.csr_matrix) -> bytes:
    """Lays the tokens out as a matrix of bytes, because formatting each would take minutes."""
    width = len(str(x.shape[1]))
    tokens = np.tile(
        np.frombuffer(b" %s:0.%s" % (b"0" * width, b"0" * DIGITS), np.uint8), (x.nnz, 1)
    )
    index = digits_of(x.indices + 1, width)
    tokens[:, 1 : 1 + width] = index * np.logical_or.accumulate(index != ord("0"), axis=1)
    tokens[:, -DIGITS:] = digits_of(np.rint(x.data * 10**DIGITS).astype(np.int64), DIGITS)
    text, ends = tokens.tobytes(), (x.indptr * tokens.shape[1]).tolist()
    lines = (b"%g%s\n" % (y, text[a:b]) for y, a, b in zip(labels, ends, ends[1:], strict=False))
    return b"".join(lines).replace(b"\0", b"")


def write_set(path: Path, shape: Shape, seed: int) -> tuple[float, float]:
    """Gives the mean squared length of a row, and the mean squared distance between two."""
    random = np.random.default_rng(seed)
    block = max(2, int(BLOCK_ENTRIES / (shape.features * shape.density + 1)))
    sums, squares = np.zeros(shape.features), 0.0
    with path.open("wb") as file:
        for first in range(0, shape.rows, block):
            labels, x = draw_rows(random, shape, min(block, shape.rows - first))
            file.write(format_rows(labels, x))
            sums += np.bincount(x.indices, x.data, shape.features) / shape.rows
            squares += float(x.data @ x.data) / shape.rows
    return squares, 2 * (squares - float(sums @ sums))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("rows", type=int)
    parser.add_argument("features", type=int)
    parser.add_argument("--density", type=float, default=1)
    parser.add_argument("--classes", type=int, default=2, help="0 for regression")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    shape = Shape(given.rows, given.features, given.density, given.classes)
    _, distance = write_set(given.file, shape, given.seed)
    print(f"{2 / distance:.3g}")


if __name__ == "__main__":
    main()
