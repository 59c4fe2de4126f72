"""Synthetic tables, and timing two things fairly."""

import os
import platform
import statistics
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path

import numpy as np


def make_table(n_rows, n_features, loss="squared", kind="continuous"):
    """Friedman's first function of uniform features, with noise; for logistic, above its median."""
    random = np.random.RandomState(0)
    X = random.rand(n_rows, n_features)
    if kind == "few values":
        X = np.floor(X * 16) / 16
    y = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2
    y += 10 * X[:, 3] + 5 * X[:, 4] + random.randn(n_rows)
    if kind == "missing":
        X[random.rand(*X.shape) < 0.1] = np.nan
    return X, (y > np.median(y)).astype(float) if loss == "logistic" else y


def as_columns(X, y):
    return {**{f"x{i}": column for i, column in enumerate(X.T)}, "y": y}


def write_csv(path, X, y):
    header = ",".join(as_columns(X, y))
    np.savetxt(path, np.c_[X, y], fmt="%.6f", delimiter=",", header=header, comments="")
    return path


def seconds(work, clock=time.perf_counter):
    start = clock()
    work()
    return clock() - start


def side_by_side(ours, theirs, repeats, clock=time.perf_counter):
    """Median seconds for each, and the median ratio, of runs that take turns."""
    pairs = [(seconds(ours, clock), seconds(theirs, clock)) for _ in range(repeats)]
    medians = [statistics.median(times) for times in zip(*pairs, strict=True)]
    return *medians, statistics.median(one / other for one, other in pairs)


def python(*arguments):
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)


def peak_megabytes(code):
    """The most memory that a fresh Python running this code ever holds. Linux only."""
    report = "import sys; print(open('/proc/self/status').read(), file=sys.stderr)"
    done = subprocess.run(
        [sys.executable, "-c", f"{code}\n{report}"],
        check=True,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )
    return int(done.stderr.split("VmHWM:")[1].split()[0]) / 1000


def megabytes(*folders):
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return sum(path.stat().st_size for path in files) / 1e6


def machine():
    import sklearn
    import xgboost

    info = Path("/proc/cpuinfo")
    names = info.read_text().split("model name")[1:] if info.exists() else []
    processor = names[0].split("\n")[0].strip("\t :") if names else platform.processor()
    return (
        f"{processor}, {os.cpu_count()} cores; Python {platform.python_version()}, "
        f"NumPy {version('numpy')}, XGBoost {xgboost.__version__}, "
        f"scikit-learn {sklearn.__version__}, pandas {version('pandas')}"
    )
