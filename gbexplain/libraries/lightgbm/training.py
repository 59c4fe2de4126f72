"""Training LightGBM itself with our settings."""

from dataclasses import replace
from typing import Any

import numpy as np

from gbexplain.engine.forest import LEAF, NodeLists
from gbexplain.libraries.lightgbm import text_format
from gbexplain.libraries.lightgbm.model_file import read_model
from gbexplain.libraries.trainer import Trainer, call
from gbexplain.problem import Problem, limits
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import import_extra
from gbexplain.trace import Trace
from gbexplain.trees.model import Model


def _parameters(trace: Trace) -> dict[str, Any]:
    settings, data = trace.settings, trace.data
    parameters: dict[str, Any] = {
        "objective": settings.loss_kind.objectives["lightgbm"][0],
        "learning_rate": settings.eta,
        "num_leaves": settings.max_leaves,
        "max_depth": settings.depth,
        "min_data_in_leaf": settings.min_leaf,
        "min_sum_hessian_in_leaf": settings.min_child_weight,
        "lambda_l2": settings.reg_lambda,
        "lambda_l1": settings.alpha,
        "min_gain_to_split": float(trace.setup.needed_gain),
        "max_bin": settings.max_bin,
        "min_data_in_bin": settings.min_data_in_bin,
        # Two short cuts, each of which can lose a split that the search would have found.
        "feature_pre_filter": False,
        "enable_bundle": False,
        "verbosity": -1,
    }
    if settings.depth == limits.DEPTH >= (settings.max_leaves or 0):
        del parameters["max_depth"]
    if any(feature.levels for feature in data.features):
        names = "min_data_per_group", "cat_smooth", "cat_l2"
        parameters |= {name: getattr(settings, name) for name in names}
    if settings.loss == "softmax":
        parameters["num_class"] = len(trace.tree_classes)
    for name in settings.loss_kind.library_settings.get("lightgbm", ()):
        parameters[name] = settings.parameter
    if settings.max_delta_step:
        parameters["max_delta_step"] = settings.max_delta_step
    if data.n_rows > 200_000:  # or it would make its bins from a sample
        parameters["bin_construct_sample_cnt"] = data.n_rows
    return parameters


def _texts(trace: Trace) -> list[int]:
    return [i for i, feature in enumerate(trace.data.features) if feature.levels]


def _with_every_tree(file: text_format.Contents, iterations: int) -> text_format.Contents:
    """LightGBM stops once no tree splits. The trees that it did not grow add nothing."""
    for number in range(len(file.trees), iterations * file.n_outputs):
        m, k = divmod(number, file.n_outputs)
        file.trees.append(
            NodeLists(m + 1, k, [LEAF], [LEAF], [0], [0], [0], np.zeros(1), [0], [0], [0])
        )
        file.shrinkages.append(1)
    return file


class LightGBMTrainer(Trainer):
    preset = "lightgbm"
    takes_text = True

    def refusal(self, problem: Problem) -> str | None:
        return "LightGBM needs two rows or more." if problem.data.n_rows < 2 else None

    def train(self, trace: Trace) -> tuple[Model, Array]:
        lightgbm, data = import_extra("lightgbm", "verify", "verify"), trace.data
        is_told = bool(data.offset or trace.settings.base)
        starts = trace.setup.starts(data) if is_told else np.zeros((len(trace.base), 1))
        rows = lightgbm.Dataset(
            data.matrix(),
            data.y,
            weight=data.weights.values if data.weights else None,
            init_score=starts.ravel() if is_told else None,
            categorical_feature=_texts(trace),
        )
        iterations = trace.settings.iterations
        # Otherwise the booster is read back from its text, which keeps six digits of each H.
        parameters = {**_parameters(trace), "num_threads": 1}
        booster = lightgbm.train(parameters, rows, iterations, keep_training_booster=True)
        file = _with_every_tree(text_format.read_json(booster.dump_model()), iterations)
        saved = read_model(file, "The trained model")
        # Its first leaves include its own start, so a start that is not ours shows up in them.
        ours = np.array(trace.base, dtype=float)
        saved = saved.starting_from(0 * ours if is_told else ours, trace.settings.eta)
        identity = replace(saved.identity, version=lightgbm.__version__)
        raw = booster.predict(data.matrix(), raw_score=True).reshape(data.n_rows, -1).T
        return replace(saved, base=ours, identity=identity), saved.link.predict(raw + starts).T

    def script(self, trace: Trace, table: list[str]) -> list[str] | None:
        if trace.settings.base:
            return None
        more = ", weight=w" if trace.data.weights else ""
        more += ", init_score=start" if trace.data.offset else ""
        more += f", categorical_feature={_texts(trace)}" if _texts(trace) else ""
        parameters = [f"{key!r}: {value!r}" for key, value in _parameters(trace).items()]
        return [
            "import lightgbm",
            "import numpy as np",
            *table,
            call("params = {", parameters, "}"),
            f"rows = lightgbm.Dataset(np.array(X, dtype=float), y{more})",
            f"model = lightgbm.train(params, rows, {trace.settings.iterations})",
        ]
