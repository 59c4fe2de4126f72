"""`importance`: the definitions side by side, and why they rank the features differently."""

import math

import numpy as np

from gbexplain.document import Document, Equations, Heading, Paragraph, Text, joined
from gbexplain.expression import Symbol
from gbexplain.narrate.number_format import Figures
from gbexplain.narrate.page import EVERYTHING, Blocks, Column, ModelPage, left_out, table
from gbexplain.narrate.run.keyed import with_keys
from gbexplain.narrate.worked_line import worked
from gbexplain.problem.errors import counted, listing
from gbexplain.steps.importance import LISTED_FEATURES, FeatureTotals
from gbexplain.steps.model_figures import the_tree, tree_name
from gbexplain.trees.importance import FeatureImportance, of_each_split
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
    "mean_share": "each split's share of its tree's total gain, added up over the trees",
    "votes": "each tree's α, shared among its splits by their gain",
    "change": f"{_CHANGE}, for each pair of leaves that differ only there",
    "change_of_means": _CHANGE,
}
_SPLITS = 8


def explain_importance(
    page: ModelPage, entries: list[FeatureImportance], feature: int | None
) -> Document:
    return Document("Feature importance", with_keys(page, _blocks(page, entries, feature)))


def _blocks(page: ModelPage, entries: list[FeatureImportance], feature: int | None) -> Blocks:
    model = page.model
    figures = page.figures
    view = page.view
    yield Paragraph(f"From {page.subject()}.", "aside")
    if not len(model.own_splits):
        yield Paragraph("No tree makes a split, so no feature plays a part.")
        return
    library = model.identity.library
    names = [name for name in _HEADERS if getattr(entries[0], name) is not None]
    has_own = entries[0].library_default is not None
    usual = next((name for name in names if name.startswith("total")), "weight")
    ranked = sorted(entries, key=lambda x: -getattr(x, "library_default" if has_own else usual))
    shown = ranked[: EVERYTHING if view.all else LISTED_FEATURES]
    totals = [FeatureTotals(page.steps, entries.index(entry)) for entry in shown]
    columns: list[Column] = [("Feature", "l", [entry.feature for entry in shown])]
    if has_own:
        own_digits = Figures(max(figures.digits, 4 if library.scales_importance_to == 1 else 0))
        columns.append(("Library *", "r", own_digits.column(x.library_figure for x in totals)))
    in_decimals = Figures(figures.digits if view.digits is not None else 2)
    columns += [
        (_HEADERS[name], "r", in_decimals.column(x.under(name) for x in totals)) for name in names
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
        terms = "XGBoost calls the number of splits weight, and the means gain and cover."
        if model.is_mean:
            terms = "A gain here is the fall in impurity, times the split's cover."
        yield Paragraph(
            f"{terms} A split's cover adds up the {library.cover} that reached it.", "aside"
        )
    verdict = _why_they_differ(page, entries, names, in_decimals)
    if has_own and library.importance not in names:
        own = _first(_leaders(entries, "library_default"))
        verdict = f"{own} in the library's own ranking. ", verdict
    yield Paragraph(verdict, "verdict")
    if view.detail != "brief":
        index = entries.index(ranked[0]) if feature is None else feature
        definition = library.importance if library.importance and has_own else usual
        yield from _worked_out(page, FeatureTotals(page.steps, index), definition)


def _leaders(entries: list[FeatureImportance], name: str) -> list[FeatureImportance]:
    """The first by one definition, and any that tie with it."""
    top = max(getattr(entry, name) for entry in entries)
    return [entry for entry in entries if math.isclose(getattr(entry, name), top)]


def _first(leaders: list[FeatureImportance]) -> str:
    names = listing((entry.feature for entry in leaders), 4)
    return f"{names} tie for first" if len(leaders) > 1 else f"{names} is first"


def _why_they_differ(
    page: ModelPage, entries: list[FeatureImportance], names: list[str], figures: Figures
) -> Text:
    def size(entry: FeatureImportance, shown: list[str]) -> Text:
        totals = FeatureTotals(page.steps, entries.index(entry))
        each = [
            (f"a {_HEADERS[name].lower()} of ", figures.of(totals.under(name), "fixed"))
            for name in shown
        ]
        return f"{entry.feature} has {counted(entry.weight, 'split')} with ", joined(each, " and ")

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
        return (
            f"{_first(first[one])} by {_MEANINGS[one]}, but {_first(first[other])} by "
            f"{_MEANINGS[other]}, because {why}: ",
            (size(first[one][0], shown), ", and ", size(first[other][0], shown), "."),
        )
    is_always = all(leaders == first[total_of] for leaders in first.values())
    how = "splits, gain and cover alike" if is_always and what == "gain" else _MEANINGS[total_of]
    return f"{_first(first[total_of])} by {how}."


def _worked_out(page: ModelPage, totals: FeatureTotals, definition: str) -> Blocks:
    model = page.model
    forest = model.forest
    each = of_each_split(model, definition)
    assert each is not None
    own = np.flatnonzero(forest.feature[model.own_splits] == totals.index)
    own = own[np.argsort(-each[own], kind="stable")]
    shown = own[: EVERYTHING if page.is_full else _SPLITS]
    nodes = model.own_splits[shown].tolist()
    yield Heading(f"{totals.feature}, worked out", 2)
    if len(own):
        name_of = the_tree if model.is_mean else tree_name
        parts = (totals.part(node, definition) for node in nodes)
        yield table(
            [
                ("Tree", "l", [name_of(model, forest.tree_of[i]) for i in nodes]),
                ("Node", "l", [forest.path(i) for i in nodes]),
                ("Split", "l", [_split_text(model, i) for i in nodes]),
                ("Adds", "r", page.keyed(page.figures.column(each[shown]), parts)),
            ]
        )
        yield from left_out(len(shown), len(own), "split", "--detail full")
    if definition == "weight":
        yield Paragraph(
            f"Each split counts 1, which makes {counted(totals.splits.value, 'split')}."
        )
        return
    if len(totals.nodes) > len(own):
        yield Paragraph(
            f"The total includes {totals.feature}'s share of the splits on target statistics."
        )
    label = "Mean" if definition in ("gain", "cover") else "Total"
    inline = "total_gain", "total_cover"
    lines = [(label, worked(page.figures, totals.under(definition), Symbol("I"), inline=inline))]
    is_own = definition == totals.library_definition
    if is_own and model.identity.library.scales_importance_to and each.sum():
        figures = Figures(max(page.figures.digits, 4))
        lines.append(("Of all features", worked(figures, totals.library_figure, Symbol("share"))))
    yield Equations(lines)


def _split_text(model: Model, node: int) -> str:
    split = model.forest.split(node, model.columns)
    return readable(split, model.columns[split.feature].values).text(model.columns)
