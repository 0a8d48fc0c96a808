#!/usr/bin/env python3
"""oneDAL, through scikit-learn-intelex, as a pair of LIBSVM-style commands.

usage: intelex.py train [svm-train options] DATA MODEL
       intelex.py predict DATA MODEL OUTPUT

Its timing line has the fit or the prediction alone. Dense data is given to it in float32, which is
its fastest. The model is a pickle. What oneDAL cannot do is refused, because scikit-learn would
silently run LIBSVM in its place.
"""

import pickle
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from formats import parse_flags, read_data
from sklearnex import svm

DENSE_FROM = 0.05
CACHE_MIB = 4000
KERNELS = {"0": "linear", "1": "poly", "2": "rbf", "3": "sigmoid"}


def make_estimator(flags: dict[str, str], largest_index: int) -> Any:
    cost, nu = float(flags.get("-c", 1)), float(flags.get("-n", 0.5))
    types = {
        "0": (svm.SVC, {"C": cost}),
        "1": (svm.NuSVC, {"nu": nu}),
        "3": (svm.SVR, {"C": cost, "epsilon": float(flags.get("-p", 0.1))}),
        "4": (svm.NuSVR, {"C": cost, "nu": nu}),
    }
    kind, kernel = flags.get("-s", "0"), flags.get("-t", "2")
    if kind not in types or kernel not in KERNELS or any(flag[1] in "bvw" for flag in flags):
        sys.exit("oneDAL does not have these options")
    estimator, parameters = types[kind]
    return estimator(
        kernel=KERNELS[kernel],
        degree=int(flags.get("-d", 3)),
        gamma=float(flags.get("-g", 1 / largest_index)),
        coef0=float(flags.get("-r", 0)),
        tol=float(flags.get("-e", 1e-3)),
        cache_size=float(flags.get("-m", CACHE_MIB)),
        **parameters,
    )


def arrange(x: Any, columns: int, dense: bool) -> Any:
    x.resize(x.shape[0], columns + 1)
    return x[:, 1:].astype(np.float32).toarray() if dense else x[:, 1:]


def report(phase: str, began: float) -> None:
    print(f"timing: {phase}={time.perf_counter() - began:.6f} device=oneDAL", file=sys.stderr)


def train(options: list[str], data_path: str, model_path: str) -> None:
    data = read_data(Path(data_path))
    rows, columns = data.features.shape[0], data.features.shape[1] - 1
    dense = data.features.nnz >= DENSE_FROM * rows * columns
    estimator = make_estimator(parse_flags(options), columns)
    x = arrange(data.features, columns, dense)
    began = time.perf_counter()
    estimator.fit(x, data.heads[:, 0])
    report("train", began)
    if not hasattr(estimator, "_onedal_estimator"):
        sys.exit("scikit-learn did not hand this job to oneDAL")
    Path(model_path).write_bytes(pickle.dumps((estimator, columns, dense)))


def predict(data_path: str, model_path: str, output_path: str) -> None:
    estimator, columns, dense = pickle.loads(Path(model_path).read_bytes())
    x = arrange(read_data(Path(data_path)).features, columns, dense)
    estimator.predict(x[:1])  # a new process loads oneDAL's kernels on first use
    began = time.perf_counter()
    labels = estimator.predict(x)
    report("predict", began)
    np.savetxt(output_path, labels, "%.17g")


def main() -> None:
    match sys.argv[1:]:
        case ["train", *options, data, model]:
            train(options, data, model)
        case ["predict", data, model, output]:
            predict(data, model, output)
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
