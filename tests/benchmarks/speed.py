"""gbexplain beside its peers: `python -m tests.benchmarks.speed [--shrink N] [WORD...]`.

Words choose the measurements whose names hold them. `--shrink` divides the rows, for a quick look.
"""

import argparse
import compileall
import itertools
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import pandas
import xgboost
from sklearn import ensemble, tree

import gbexplain
from gbexplain.commands.start import start
from tests.benchmarks.harness import (
    as_columns,
    machine,
    make_table,
    megabytes,
    peak_megabytes,
    python,
    seconds,
    side_by_side,
    write_csv,
)

REPOSITORY = Path(__file__).parents[2]
ITERATIONS = 10
OBJECTIVES = {"squared": "reg:squarederror", "logistic": "binary:logistic"}
STUMPS = """
from sklearn.ensemble import GradientBoostingRegressor as Model
X, y = [[800, 2], [900, 2], [1000, 3], [1100, 3], [1200, 4]], [120, 130, 150, 170, 200]
print(Model(n_estimators=3, max_depth=1, learning_rate=1).fit(X, y).predict(X))
"""
UNEXPLAINED = """
from gbexplain.cli import main, plumbing
plumbing.Call.deliver = lambda call, report: None
main()
"""


def ours(X, y, depth, iterations=ITERATIONS, **settings):
    return gbexplain.run(as_columns(X, y), depth=depth, n=iterations, eta=0.3, **settings)


def with_xgboost(X, y, loss, depth, iterations=ITERATIONS, jobs=1, method="exact"):
    settings = {"tree_method": method, "max_depth": depth, "eta": 0.3, "min_child_weight": 0}
    settings |= {"objective": OBJECTIVES[loss], "nthread": jobs}
    return xgboost.train(settings, xgboost.DMatrix(X, y, nthread=jobs), iterations)


def with_sklearn(X, y, loss, depth, iterations, jobs):
    kind = "Regressor" if loss == "squared" else "Classifier"
    model = getattr(ensemble, f"GradientBoosting{kind}")
    model(n_estimators=iterations, max_depth=depth, learning_rate=0.3).fit(X, y)


PEERS = {
    "XGBoost exact": with_xgboost,
    "XGBoost hist": partial(with_xgboost, method="hist"),
    "scikit-learn": with_sklearn,
}


class Benchmark:
    def __init__(self, shrink, folder):
        self.shrink, self.folder = shrink, folder

    def table(self, n_rows, *more):
        return make_table(max(n_rows // self.shrink, min(n_rows, 442)), *more)

    def csv(self, n_rows):
        path = self.folder / f"{n_rows}.csv"
        return path if path.exists() else write_csv(path, *self.table(n_rows, 10))

    def training(
        self, shape, peer, kind="continuous", iterations=ITERATIONS, jobs=1, repeats=5, **settings
    ):
        """A ratio for squared loss at depths 3 and 6, and then for logistic loss."""
        ratios, algo = [], "gb" if peer == "scikit-learn" else "xgb"
        for loss, depth in itertools.product(OBJECTIVES, (3, 6)):
            X, y = self.table(*shape, loss, kind)
            mine = partial(ours, X, y, depth, iterations, jobs=jobs, algo=algo, **settings)
            theirs = partial(PEERS[peer], X, y, loss, depth, iterations, jobs)
            ratios.append(side_by_side(mine, theirs, repeats)[2])
        return ratios

    def one_tree(self):
        """Of depth 6: for a number, and then for two classes by Gini and by entropy."""
        ratios = []
        for criterion in (None, "gini", "entropy"):
            X, y = self.table(100_000, 10, "logistic" if criterion else "squared")
            peer = tree.DecisionTreeRegressor(max_depth=6)
            if criterion:
                peer = tree.DecisionTreeClassifier(max_depth=6, criterion=criterion)
            mine = partial(
                gbexplain.run, as_columns(X, y), algo="tree", depth=6, criterion=criterion
            )
            ratios.append(side_by_side(mine, partial(peer.fit, X, y), 3)[2])
        return ratios

    def memory(self, n_rows, library, loss="squared", depth=6):
        """Of a whole process that makes the table, and trains on it if given a library."""
        rows = n_rows // self.shrink
        settings = {"tree_method": "exact", "max_depth": depth, "nthread": 1}
        settings["objective"] = OBJECTIVES[loss]
        train = {
            "gbexplain": f"gbexplain.run(as_columns(X, y), depth={depth}, n=3)",
            "xgboost": f"xgboost.train({settings}, xgboost.DMatrix(X, y, nthread=1), 3)",
        }[library]
        return peak_megabytes(
            f"import {library}\nfrom tests.benchmarks.harness import *\n"
            f"X, y = make_table({rows}, 10, {loss!r})\n{train}"
        )

    def memory_ratios(self):
        return [
            self.memory(10**6, "gbexplain", *case) / self.memory(10**6, "xgboost", *case)
            for case in itertools.product(OBJECTIVES, (3, 6))
        ]

    def reading(self):
        """Numbers alone, then with a tenth of them missing, then with a column of text as well."""
        gaps = self.with_gaps().round(6)
        text = gaps.assign(x9=pandas.cut(gaps["x9"], 3, labels=["north", "south", "east, or west"]))
        return [
            self.against_pandas(x) for x in (self.csv(10**6), self.saved(gaps), self.saved(text))
        ]

    def harder_reading(self):
        """With all 17 digits of each number, and then with a column that names the rows."""
        gaps = self.with_gaps()
        named = gaps.round(6).rename_axis("ID").reset_index()
        return [self.against_pandas(self.saved(frame)) for frame in (gaps, named)]

    def with_gaps(self):
        return pandas.DataFrame(as_columns(*self.table(10**6, 10, "squared", "missing")))

    def saved(self, frame):
        path = Path(tempfile.mkdtemp(dir=self.folder), "table.csv")
        frame.to_csv(path, index=False)
        return path

    def against_pandas(self, path):
        with suppress(KeyError):  # older versions have only one thread, and no such option
            pandas.set_option("mode.max_threads", 1)
        mine = partial(start, path, {})
        return side_by_side(mine, partial(pandas.read_csv, path), 7, time.process_time)[2]

    def install(self):
        """What `pip install .` adds: in all, NumPy, pydantic, and gbexplain itself."""
        source = self.folder / "source"
        installed = self.folder / "installed"
        shutil.copytree(
            REPOSITORY, source, ignore=shutil.ignore_patterns(".*", "build", "__pycache__")
        )
        python("-m", "pip", "install", "--target", installed, source)
        parts = ("numpy*", "pydantic*", "gbexplain*")
        return [megabytes(installed), *(megabytes(*installed.glob(part)) for part in parts)]

    def lesson(self):
        mine = partial(python, "-m", "gbexplain", "run", "house.csv")
        return side_by_side(mine, partial(python, "-c", STUMPS), 9)[2:]

    def lesson_as_html(self):
        as_text = partial(python, "-m", "gbexplain", "run", "house.csv")
        return side_by_side(partial(as_text, "--format", "html"), as_text, 9)[2:]

    def explaining(self):
        path = self.csv(100_000)
        silent = partial(python, "-c", UNEXPLAINED, "run", path)
        return side_by_side(partial(python, "-m", "gbexplain", "run", path), silent, 9)[2:]

    def deriving(self):
        words = "-m", "gbexplain", "derive", self.csv(100_000), "iteration3.root.gain"
        run = partial(python, "-m", "gbexplain", "run", self.csv(100_000))
        return [side_by_side(partial(python, *words, *x), run, 5)[2] for x in ([], ["--json"])]

    def why_memory(self):
        def peak(*words):
            words = [words[0], str(self.csv(100_000)), *words[1:]]
            return peak_megabytes(f"from gbexplain.cli import app; app({words}, standalone_mode=0)")

        return [peak("why", "--got", got) / peak("run") for got in ("1.23", "98765.4321")]

    def more_rows(self):
        large, small = (partial(ours, *self.table(n, 10), 3) for n in (10**6, 10**5))
        return side_by_side(large, small, 3)[2:]

    def more_rows_memory(self):
        return [self.memory(10**6, "gbexplain") / self.memory(10**5, "gbexplain")]

    def more_iterations(self):
        table, page = self.table(2000, 10), self.folder / "page.txt"

        def explained(iterations):
            ours(*table, 3, iterations).save(page, detail="full")

        return side_by_side(partial(explained, 100), partial(explained, 10), 3)[2:]

    def candidate_table(self, as_frame=False):
        result = ours(*self.table(100_000, 10), 3)

        def table(node):
            if as_frame:
                return result.candidates(5, node)
            return result.trace.tree(5).node(node).candidates.top(100)

        return [
            statistics.median(seconds(partial(table, node)) for _ in range(5))
            for node in ("root", "L", "LR")
        ]

    def streaming_memory(self):
        def peak(iterations):
            words = ["run", str(self.csv(2000)), "--json", "--all", "-n", str(iterations)]
            return peak_megabytes(f"from gbexplain.cli import app; app({words}, standalone_mode=0)")

        return [peak(50) / peak(5)]

    def first_output(self):
        words = ["-m", "gbexplain", "run", self.csv(100_000), "--json", "--all", "-n", "1000"]

        def head():
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            with subprocess.Popen([sys.executable, *words], **pipes) as process:
                process.stdout.read(1000)

        return [statistics.median(seconds(head) for _ in range(5))]

    def saved_model(self):
        path, model = self.csv(100_000), self.folder / "model.json"
        frame = pandas.read_csv(path)
        xgboost.XGBRegressor().fit(frame.drop(columns="y"), frame["y"]).save_model(model)
        words = ["-m", "gbexplain", "split", path, "--model", model, "--iteration"]
        return [seconds(partial(python, *words, iteration)) for iteration in (1, 100)]

    def _model_file(self, trees, depth):
        """A model on 30 features, and 1,000 rows for it."""
        model, rows = self.folder / f"{trees}.json", self.folder / "rows.csv"
        X, y = make_table(max(20_000 // self.shrink, 200), 30)
        frame = pandas.DataFrame(X).add_prefix("x")
        if not model.exists():
            options = {
                "n_estimators": max(trees // self.shrink, 2),
                "max_depth": depth,
                "max_bin": 32,
            }
            xgboost.XGBRegressor(learning_rate=0.05, **options).fit(frame, y).save_model(model)
        frame[:1].to_csv(rows, index=False)
        return model, rows, frame[:1000]

    def one_row(self, command, trees, depth):
        model, rows, _ = self._model_file(trees, depth)
        script = (
            f"import pandas, xgboost; m = xgboost.Booster({{'nthread': 1}}, "
            f"model_file={str(model)!r}); X = pandas.read_csv({str(rows)!r}); "
        )
        script += {
            "predict": "m.inplace_predict(X)",
            "shap": "import shap; shap.TreeExplainer(m).shap_values(X)",
        }[command]
        ours = partial(python, "-m", "gbexplain", command, "--model", model, "--rows", rows)
        return side_by_side(ours, partial(python, "-c", script), 3)[2:]

    def many_shap_rows(self):
        path, _, frame = self._model_file(500, 6)
        ours, theirs = gbexplain.load(path), xgboost.Booster({"nthread": 1}, model_file=path)
        theirs.set_param("nthread", 1)
        return side_by_side(
            lambda: ours.shap(frame).to_json(),
            lambda: theirs.predict(xgboost.DMatrix(frame), pred_contribs=True),
            3,
        )[2:]

    def shap_memory(self):
        model, rows, frame = self._model_file(500, 6)

        def peak(copies):
            pandas.concat([frame] * copies).to_csv(rows, index=False)
            words = ["shap", "--model", str(model), "--rows", str(rows)]
            return peak_megabytes(f"from gbexplain.cli import app; app({words}, standalone_mode=0)")

        return [peak(20) / peak(2)]

    def plan(self):
        """Each measurement's name, what it is divided by, and how to take it."""
        exact, hist, sklearn = PEERS
        small, large, huge = (20_000, 8), (100_000, 10), (10**6, 10)

        def train(shape, peer, note="", **options):
            name = f"Training, {shape[0]:,} × {shape[1]}{note}"
            return name, peer, partial(self.training, shape, peer, **options)

        predict_one = partial(self.one_row, "predict", 1000, 8)
        shap_one = partial(self.one_row, "shap", 500, 6)
        return [
            train((442, 10), exact, ", 100 iterations", iterations=100, repeats=9),
            train(small, exact),
            train(large, exact),
            train(huge, exact, repeats=3),
            train(large, exact, ", 16 distinct values", kind="few values"),
            train(large, exact, ", 10% missing", kind="missing"),
            train(large, exact, ", two threads each", jobs=2),
            train(large, hist),
            train(large, hist, ", --max-bin 256", max_bin=256, repeats=9),
            train(small, sklearn, repeats=3),
            train(large, sklearn, repeats=3),
            ("One tree, 100,000 × 10: SSE, Gini, entropy", sklearn, self.one_tree),
            ("Peak memory, 1,000,000 × 10", exact, self.memory_ratios),
            ("Reading a CSV of 1,000,000 × 10: plain, gaps, text", "pandas.read_csv", self.reading),
            ("Reading the same with 17 digits, with IDs", "pandas.read_csv", self.harder_reading),
            ("Default install: all, NumPy, pydantic, gbexplain", "(megabytes)", self.install),
            ("Whole process, run house.csv", "a scikit-learn script", self.lesson),
            ("Whole process, run house.csv as HTML", "as text", self.lesson_as_html),
            ("Whole process, text for 100,000 × 10", "nothing explained", self.explaining),
            ("derive on 100,000 × 10, as text and JSON", "run", self.deriving),
            ("Memory for why there, found and not", "run", self.why_memory),
            ("Time for 1,000,000 rows", "100,000 rows", self.more_rows),
            ("Memory for 1,000,000 rows", "100,000 rows", self.more_rows_memory),
            ("Time for 100 iterations, all explained", "10 iterations", self.more_iterations),
            ("Memory for --json --all, 50 iterations", "5 iterations", self.streaming_memory),
            ("All candidates scored, at depths 0, 1, 2", "(seconds)", self.candidate_table),
            ("The same as a DataFrame", "(seconds)", partial(self.candidate_table, True)),
            ("--json --all, closed by head", "(seconds)", self.first_output),
            ("split --model, first and last of 100 trees", "(seconds)", self.saved_model),
            ("predict, one row of 1,000 trees", "an XGBoost script", predict_one),
            ("shap, one row of 500 trees", "a shap script", shap_one),
            ("shap, 1,000 rows of 500 trees", "pred_contribs", self.many_shap_rows),
            ("Memory for shap, 20,000 rows of 500 trees", "2,000 rows", self.shap_memory),
        ]


def main(words=(), shrink=1):
    compileall.compile_dir(Path(gbexplain.__file__).parent, quiet=1)  # as pip does on installing
    print(f"{machine()}\n\n| Work | Against | Measured |\n|{' --- |' * 3}")
    with tempfile.TemporaryDirectory() as folder:
        for name, against, measure in Benchmark(shrink, Path(folder)).plan():
            if not words or any(word in f"{name} {against}" for word in words):
                shown = ", ".join(f"{value:.2f}" for value in measure())
                print(f"| {name} | {against} | {shown} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--shrink", type=int, default=1)
    main(**vars(parser.parse_args()))
