"""Reads LIBSVM's data and model files, as programs write them, on all cores."""

import gzip
import multiprocessing
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Reals: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]

CORES = len(os.sched_getaffinity(0))
PIECE_BYTES = 4 << 20  # parsed in about a tenth of a second


@dataclass
class Rows:
    heads: Reals  # the numbers before each row's features: its label, or its coefficients
    features: sparse.csr_matrix


@dataclass
class Model:
    header: dict[str, list[str]]
    vectors: Rows

    def word(self, key: str) -> str:
        return self.header[key][0]

    def numbers(self, key: str) -> Reals:
        return np.array(self.header.get(key, [0]), float)


def read_bytes(path: Path) -> bytes:
    text = path.read_bytes()
    return gzip.decompress(text) if text.startswith(b"\x1f\x8b") else text


def parse_piece(text: bytes, width: int) -> tuple[Reals, Integers, Integers, Reals]:
    """The heads, lengths, indices and values of some whole lines."""
    lengths = np.array([line.count(b":") for line in text.splitlines()], np.int64)
    numbers = np.fromstring(text.replace(b":", b" "), sep=" ")
    sizes = width + 2 * lengths
    if sizes.sum() != len(numbers):
        raise ValueError(f"a line does not hold {width} numbers and then index:value pairs")
    heads = (np.cumsum(sizes) - sizes)[:, None] + np.arange(width)
    pairs = np.delete(numbers, heads.ravel())
    return numbers[heads], lengths, pairs[::2].astype(np.int64), pairs[1::2]


def parse_rows(text: bytes, width: int) -> Rows:
    cuts = [0]
    while 0 < (cut := text.find(b"\n", cuts[-1] + PIECE_BYTES) + 1) < len(text):
        cuts.append(cut)
    pieces = [(text[a:b], width) for a, b in zip(cuts, [*cuts[1:], len(text)], strict=True)]
    if len(pieces) == 1:
        parsed = [parse_piece(text, width)]
    else:
        with multiprocessing.get_context("fork").Pool(min(CORES, len(pieces))) as pool:
            parsed = pool.starmap(parse_piece, pieces)
    heads, lengths, index, value = (np.concatenate(part) for part in zip(*parsed, strict=True))
    starts = np.concatenate([[0], np.cumsum(lengths)])
    shape = (len(lengths), index.max(initial=0) + 1)
    return Rows(heads, sparse.csr_matrix((value, index, starts), shape))


def read_data(path: Path) -> Rows:
    return parse_rows(read_bytes(path), 1)


def read_model(path: Path) -> Model:
    head, _, body = read_bytes(path).partition(b"\nSV\n")
    header = {key: values for key, *values in map(str.split, head.decode().splitlines())}
    return Model(header, parse_rows(body, int(header["nr_class"][0]) - 1))


def parse_flags(words: list[str]) -> dict[str, str]:
    """svm-train's short options, such as {"-c": "4", "-w1": "2"}."""
    return {
        flag: value
        for flag, value in zip(words, words[1:], strict=False)
        if flag.startswith("-") and flag[1:2].isalpha() and flag != "-q"
    }
