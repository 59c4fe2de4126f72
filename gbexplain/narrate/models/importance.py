"""`importance`: the definitions side by side, and why they rank the features differently."""

import math

import numpy as np

from gbexplain.document import Document, Equations, Heading, Paragraph, Text
from gbexplain.expression import Constant, Expression, Symbol, total
from gbexplain.narrate.models.stored import tree_name
from gbexplain.narrate.number_format import Figures
from gbexplain.narrate.page import EVERYTHING, Blocks, Column, left_out, table
from gbexplain.narrate.worked_line import calculated
from gbexplain.problem import View
from gbexplain.problem.errors import counted, listing
from gbexplain.steps.step import Given
from gbexplain.trees.importance import FeatureImportance, by_feature, of_each_split, whole_of
from gbexplain.trees.model import Model
from gbexplain.trees.thresholds import readable

_HEADERS = {
    "weight": "Splits",
    "total_gain": "Total gain",
    "gain": "Mean gain",
    "total_cover": "Total cover",
    "cover": "Mean cover",
}
_CHANGE = (
    "PredictionValuesChange. A split between values v₁ and v₂ with covers W₁ and W₂ adds W₁ × W₂ "
    "/ (W₁ + W₂) × (v₁ − v₂)²"
)
_MEANINGS = {
    **{name: f"the {header.lower()}" for name, header in _HEADERS.items()},
    "weight": "the number of splits",
    "tree_gain": "the total gain, each over its tree's root cover",
    "votes": "each tree's α, shared among its splits by their gain",
    "change": f"{_CHANGE}, for each pair of leaves that differ only there",
    "change_of_means": _CHANGE,
}
_FEATURES, _SPLITS = 15, 8


def explain_importance(
    model: Model,
    entries: list[FeatureImportance],
    feature: int | None,
    subject: str,
    figures: Figures,
    view: View,
) -> Document:
    return Document("Feature importance", _blocks(model, entries, feature, subject, figures, view))


def _blocks(
    model: Model,
    entries: list[FeatureImportance],
    feature: int | None,
    subject: str,
    figures: Figures,
    view: View,
) -> Blocks:
    yield Paragraph(f"From {subject}.", "aside")
    if not len(model.own_splits):
        yield Paragraph("No tree makes a split, so no feature plays a part.")
        return
    library = model.identity.library
    names = [name for name in _HEADERS if getattr(entries[0], name) is not None]
    has_own = entries[0].library_default is not None
    usual = next((name for name in names if name.startswith("total")), "weight")
    ranked = sorted(entries, key=lambda x: -getattr(x, "library_default" if has_own else usual))
    shown = ranked[: EVERYTHING if view.all else _FEATURES]
    columns: list[Column] = [("Feature", "l", [entry.feature for entry in shown])]
    if has_own:
        own_digits = Figures(max(figures.digits, 4 if library.scales_importance_to == 1 else 0))
        columns.append(("Library *", "r", own_digits.column([x.library_default for x in shown])))
    in_decimals = Figures(figures.digits if view.digits is not None else 2)
    columns += [
        (_HEADERS[name], "r", in_decimals.column([getattr(x, name) for x in shown]))
        for name in names
    ]
    yield table(columns)
    yield from left_out(len(shown), len(entries), "feature", "--json")
    whose = (
        ("XGBoost" if library.importance == "gain" else "scikit-learn")
        if library.key == "gbexplain"
        else library.name
    )
    if has_own:
        scaled = (
            f" They are scaled to add up to {library.scales_importance_to}."
            if library.scales_importance_to
            else ""
        )
        yield Paragraph(
            f"* {whose}'s feature_importances_ uses {_MEANINGS[library.importance or '']}.{scaled}"
        )
    else:
        yield Paragraph(f"{whose} has no feature_importances_ that follows from this model alone.")
    if model.forest.has_covers:
        yield Paragraph(
            "XGBoost calls the number of splits weight, and the means gain and cover. A split's "
            f"cover adds up the {library.cover} that reached it.",
            "aside",
        )
    verdict = _why_they_differ(entries, names, in_decimals)
    if has_own and library.importance not in names:
        own = _first(_leaders(entries, "library_default"))
        verdict = f"{own} in the library's own ranking. {verdict}"
    yield Paragraph(verdict, "verdict")
    if view.detail != "brief":
        index = entries.index(ranked[0]) if feature is None else feature
        yield from _worked_out(
            model, index, library.importance if has_own else usual, figures, view
        )


def _leaders(entries: list[FeatureImportance], name: str) -> list[FeatureImportance]:
    """The first by one definition, and any that tie with it."""
    top = max(getattr(entry, name) for entry in entries)
    return [entry for entry in entries if math.isclose(getattr(entry, name), top)]


def _first(leaders: list[FeatureImportance]) -> str:
    names = listing((entry.feature for entry in leaders), 4)
    return f"{names} tie for first" if len(leaders) > 1 else f"{names} is first"


def _why_they_differ(entries: list[FeatureImportance], names: list[str], figures: Figures) -> str:
    what = "gain" if "gain" in names else "cover"
    total_of = f"total_{what}"
    first = {name: _leaders(entries, name) for name in names}
    if what not in first:
        return f"{_first(first['weight'])} by {_MEANINGS['weight']}."
    pairs = [(what, "weight"), (what, total_of), (total_of, "total_cover"), (what, "cover")]
    for one, other in pairs:
        if any(entry in first[other] for entry in first[one]):
            continue
        why = "a mean rewards a few strong splits, and a count or a total rewards many"
        shown = [what]
        if "cover" in other and what == "gain":
            why = "a split that many rows reach need not gain much"
            shown = [one, other]
        sizes = [
            f"{x.feature} has {counted(x.weight, 'split')} with "
            + listing(f"a {_HEADERS[n].lower()} of {figures.fixed(getattr(x, n))}" for n in shown)
            for x in (first[one][0], first[other][0])
        ]
        return (
            f"{_first(first[one])} by {_MEANINGS[one]}, but {_first(first[other])} by "
            f"{_MEANINGS[other]}, because {why}: {sizes[0]}, and {sizes[1]}."
        )
    is_always = all(leaders == first[total_of] for leaders in first.values())
    how = "splits, gain and cover alike" if is_always and what == "gain" else _MEANINGS[total_of]
    return f"{_first(first[total_of])} by {how}."


def _worked_out(
    model: Model, index: int, definition: str | None, figures: Figures, view: View
) -> Blocks:
    definition, forest, name = definition or "weight", model.forest, model.features[index].name
    each, sums = of_each_split(model, definition), by_feature(model, definition)
    assert each is not None
    assert sums is not None
    own = np.flatnonzero(forest.feature[model.own_splits] == index)
    own = own[np.argsort(-each[own], kind="stable")]
    shown = own[: EVERYTHING if view.all or view.detail == "full" else _SPLITS]
    nodes = model.own_splits[shown].tolist()
    yield Heading(f"{name}, worked out", 2)
    if len(own):
        yield table(
            [
                ("Tree", "l", [tree_name(model, forest.tree_of[i]) for i in nodes]),
                ("Node", "l", [forest.path(i) for i in nodes]),
                ("Split", "l", [_split_text(model, i) for i in nodes]),
                ("Adds", "r", figures.column(each[shown])),
            ]
        )
        yield from left_out(len(shown), len(own), "split", "--detail full")
    parts = [
        *each[shown].tolist(),
        *([each[own[len(shown) :]].sum()] if len(own) > len(shown) else []),
    ]
    is_mean = definition in ("gain", "cover")
    if any(index in statistic.features for statistic in model.statistics) and not is_mean:
        yield Paragraph(f"The last term is {name}'s share of the splits on target statistics.")
        parts.append(sums[index] - each[own].sum())
    formula: Expression = total([_number(x) for x in parts] or [Constant(0)])
    if definition == "weight":
        yield Paragraph(f"Each split counts 1, which makes {counted(round(sums[index]), 'split')}.")
        return
    lines: list[tuple[Text, Expression]] = [
        (
            "Mean" if is_mean else "Total",
            calculated(
                figures, Symbol("I"), formula / len(own) if is_mean and len(own) else formula
            ),
        )
    ]
    if (
        (scale := model.identity.library.scales_importance_to)
        and definition == model.identity.library.importance
        and sums.sum()
    ):
        share = _number(sums[index]) / _number(whole_of(model, sums))
        lines.append(
            (
                "Of all features",
                calculated(
                    Figures(max(figures.digits, 4)),
                    Symbol("share"),
                    share if scale == 1 else scale * share,
                ),
            )
        )
    yield Equations(lines)


def _split_text(model: Model, node: int) -> str:
    split = model.forest.split(node, model.columns)
    return readable(split, model.columns[split.feature].values).text(model.columns)


def _number(value: float) -> Given:
    return Given("", "", float(value), style="short")
