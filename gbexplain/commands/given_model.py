"""The model that a command is given, with what the flags add to it."""

from dataclasses import replace

from gbexplain.libraries import replay, stored
from gbexplain.libraries.loading import load_model
from gbexplain.methods.choosing import choose_method
from gbexplain.problem import InputError
from gbexplain.problem.errors import listing, quoted
from gbexplain.problem.options import OPTIONS, Options, flag
from gbexplain.readers.table import Source
from gbexplain.trees.model import Model
from gbexplain.trees.rows import position_of

# What a saved model leaves open. All else about its trees is settled by the model.
_BESIDE_A_MODEL = (
    *("model", "jobs", "iterations", "like", "eta", "lambda", "alpha", "min_child_weight"),
    *("max_delta_step", "monotone", "scale_pos_weight"),
)
_BESIDE_A_MODEL_OF = {"xgboost": ("subsample", "colsample", "max_bin"), "sklearn": ("subsample",)}


def given_model(flags: Options, source: Source | None = None) -> Model | None:
    named = flags.get("model", source.options.get("model") if source else None)
    if named is not None:
        model = load_model(named)
    elif source and source.model is not None:
        model = stored.from_trace(source.model, source.table.where)
    else:
        return None
    most = int(model.forest.iterations.max())
    if flags.get("iterations", 0) > most:
        raise InputError(f"--iterations {flags['iterations']}: the model has {most}.")
    if flags.get("iterations", most) < most:
        model = model.first(flags["iterations"])
    model = replace(
        model,
        used=flags.get("iterations", model.used),
        offset=flags.get("base_margin", model.offset),
    )
    if "features" in flags and not model.has_names:
        model = _with_features_named(model, flags["features"])
    return _with_categories(model, flags["categories"]) if "categories" in flags else model


def _with_features_named(model: Model, words: tuple[str, ...]) -> Model:
    count = len(model.features)
    parts = words if len(words) == count else [x for word in words for x in word.split(",")]
    names = [part.strip() for part in parts if part.strip()]
    if not len(names) == len(set(names)) == count:
        raise InputError(
            f"The model has {count} unnamed features, but --features gives {listing(names)}. "
            "List each of its columns once, in order."
        )
    return replace(model.with_names(names), has_names=True)


def _with_categories(model: Model, lists: tuple[str, ...]) -> Model:
    levels = {}
    for text in lists:
        name, _, listed = text.partition("=")
        names = [each.strip() for each in listed.split(",")]
        if "" in names or len(set(names)) < len(names):
            raise InputError(
                f"--categories {quoted(text)}: write it as NAME=A,B,C, each category once."
            )
        index = position_of(model, name, "--categories")
        if index in model.hashes:
            raise InputError(f"--categories: the model knows {name}'s categories by their text.")
        if len(names) < len(model.features[index].levels or ()):
            raise InputError(
                f"--categories: {name} has at least {len(model.features[index].levels or ())} "
                f"categories in the model, not {len(names)}."
            )
        levels[index] = names
    if model.settle:  # which undoes any guess that gave these categories to another feature
        model = model.settle(model, lambda _: (), levels)
    return replace(model.with_levels(levels), doubt=None, settle=None)


def check_beside_model(flags: Options, model: Model) -> None:
    if "holdout" in flags:
        raise InputError(
            "--holdout cannot keep rows from a model that is already trained. Give rows that it "
            "has not seen with --test FILE."
        )
    if model.offset and len(model.base) > 1:
        raise InputError(
            f"--base-margin is one column, and the model has {len(model.base)} outputs."
        )
    implied = replay.model_options(model)
    implied["algo"] = choose_method(implied, {})[0].name
    for name, value in flags.items():
        key = model.identity.library.key
        is_open = name in (*_BESIDE_A_MODEL, *_BESIDE_A_MODEL_OF.get(key, ())) and (
            name != "like" or (value.startswith(key) and key != "lightgbm")
        )
        if (
            (OPTIONS[name].group == "Model" or name in ("fractions", "gradients", "hessians"))
            and not is_open
            and implied.get(name) != value
        ):
            raise InputError(
                f"{flag(name)} cannot be used with a saved model, whose trees are already made."
            )
