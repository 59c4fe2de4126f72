"""What a page says about a library: a preset's departures, a saved model, and `verify`."""

import math
from collections.abc import Iterator

from gbexplain.document import Document, Heading, Listing, Paragraph
from gbexplain.libraries.agreement import Finding
from gbexplain.libraries.departures import DEPARTURES, departures_of, method_name
from gbexplain.libraries.replay import Replay
from gbexplain.libraries.trainer import call
from gbexplain.libraries.verify import Verdict, trainer_for
from gbexplain.libraries.xgboost.conventions import XGBoostHist
from gbexplain.narrate.models import saved
from gbexplain.narrate.page import LESSON_ROWS, Blocks, Page, left_out, table
from gbexplain.problem import Dataset, View
from gbexplain.problem.errors import listing
from gbexplain.problem.numbers import written

LIBRARIES = {"xgboost": "XGBoost", "sklearn": "scikit-learn", "lightgbm": "LightGBM"}


def unknown_cuts(page: Page) -> Blocks:
    conventions = page.trace.setup.conventions
    if (
        isinstance(conventions, XGBoostHist)
        and conventions.cuts.crowded
        and not conventions.cuts.edges
    ):
        names = listing(page.data.feature_names[i] for i in conventions.cuts.crowded)
        why = "With XGBoost installed (the verify extra), its own cuts are used."
        if conventions.cuts.can_ask:
            why = "The cuts that it makes of this table are not the model's: give any --max-bin."
        yield Paragraph(
            f"With a max_bin of {conventions.cuts.max_bin}, XGBoost tries at most that many cuts "
            f"in a column, and there are more values in {names}. "
            f"Every gap is tried here, so some candidates were never open to it. {why}",
            "aside" if isinstance(page.trace, Replay) else "warning",
        )


def about_the_model(page: Page) -> Blocks:
    if isinstance(page.trace, Replay):
        yield from _saved_model(page, page.trace)
    elif page.settings.like:
        yield Heading(f"Like {method_name(page.settings)}")
        yield Paragraph(
            "This run has the library's defaults, and departs from the textbook as it does. "
            + " ".join(departures_of(page.settings, page.data))
        )
    yield from unknown_cuts(page)


def _saved_model(page: Page, replay: Replay) -> Blocks:
    page.introduces_model = True
    yield Heading("The saved model")
    yield saved.identity_table(replay.model)
    yield Paragraph(
        "Its splits and leaves are taken as they are; the sums and the candidates that lost are "
        "recomputed from the table. "
        f"{saved.about_settings(replay.saved, replay.recovered or {}, page.problem.chosen)}"
        + "".join(_other_settings(replay))
    )
    yield from map(
        Paragraph,
        filter(None, [*replay.saved.training.remarks, saved.early_stopping(replay.model)]),
    )
    fit = saved.fit_of_replay(replay)
    yield Paragraph(fit.text, "warning" if fit.differs else "verdict")


def _other_settings(replay: Replay) -> Iterator[str]:
    if replay.settings.cat_l2:
        yield f" Its cat_l2 is {written(replay.settings.cat_l2)}."
    if "gamma" in replay.unknown:
        yield " γ is unknown, as it leaves no trace in the trees."
    if "min_child_weight" in replay.unknown:
        yield (
            " The least H for a side of a split is unknown. The candidates here assume "
            f"{written(replay.settings.min_child_weight)}, and --min-child-weight gives another."
        )


def same_model_in_python(page: Page) -> Blocks:
    settings, data = page.settings, page.data
    if not settings.like or isinstance(page.trace, Replay):
        return
    yield Heading("The same model in Python", 2)
    is_short = data.n_rows <= LESSON_ROWS and len(data.features) <= 4
    has_text = any(feature.levels for feature in data.features)
    table = _table_in_python(data) if is_short and not has_text else []
    script = None if settings.force else trainer_for(settings).script(page.trace, table)
    if script is None:
        lacking = "a forced split" if settings.force else "this base"
        yield Paragraph(f"There is none: the library has no setting for {lacking}.")
        return
    if not table:
        numbered = f", with {listing(data.classes, 4)} numbered from 0" if data.classes else ""
        form = (
            "numbers from 0 in alphabetical order"
            if trainer_for(settings).takes_text
            else "0/1 columns"
        )
        encoded = f", each text as {form}" if has_text else ""
        weights = " w holds the weights." if data.weights else ""
        weights += " start holds the base margins." if data.offset else ""
        yield Paragraph(
            f"X holds the features{encoded}, and y holds {data.target.name}{numbered}.{weights}"
        )
    yield Listing("\n".join(script))


def _table_in_python(data: Dataset) -> list[str]:
    rows = [
        ", ".join("np.nan" if math.isnan(value) else written(value) for value in row)
        for row in data.matrix()
    ]
    lines = [
        call("X = [", [f"[{row}]" for row in rows], "]"),
        call("y = [", list(map(written, data.y)), "]"),
    ]
    if data.weights:
        lines.append(call("w = [", list(map(written, data.weights.values)), "]"))
    if data.offset:
        lines.append(call("start = [", list(map(written, data.offset.values)), "]"))
    return lines


def explain_verdict(verdict: Verdict, subject: str, view: View) -> Document:
    return Document(
        f"Checked against {LIBRARIES[verdict.library]} {verdict.library_version}",
        _verdict(verdict, subject, view),
    )


def _verdict(verdict: Verdict, subject: str, view: View) -> Blocks:
    settings, library = verdict.problem.settings, LIBRARIES[verdict.library]
    method = method_name(settings)
    yield Paragraph(f"From {subject}. {method} was trained with the same settings.", "aside")
    if verdict.departures:
        yield Paragraph(
            "The comparison follows the library where it departs from the textbook. "
            + " ".join(DEPARTURES[name] for name in verdict.departures)
        )
    kinds = [
        kind
        for kind in (
            "base",
            "split",
            "threshold",
            "gain",
            "cover",
            "leaf",
            "pruning",
            "vote",
            "alpha",
            "prediction",
        )
        if kind in verdict.checked
    ]
    counts = {
        sort: [
            str(sum(f.what == what and f.kind == sort for f in verdict.findings)) for what in kinds
        ]
        for sort in ("tie", "rounding", "difference")
    }
    yield table(
        [
            ("Compared", "l", kinds),
            ("How many", "r", [str(verdict.checked[kind]) for kind in kinds]),
            *(
                (header, "r", cells)
                for header, cells in zip(
                    ("Ties", "Rounding", "Differences"), counts.values(), strict=True
                )
            ),
        ]
    )
    excused = [finding for finding in verdict.findings if finding.kind != "difference"]
    shown = excused if view.all else excused[: view.max_rows or 5]
    yield from (Paragraph(_finding(finding, library)) for finding in shown)
    yield from left_out(len(shown), len(excused), "such case", "--max-rows")
    if verdict.differences:
        yield Paragraph(f"They differ. {_finding(verdict.differences[0], library)}", "verdict")
    else:
        after = " The comparison went on from the library's choices." if excused else ""
        yield Paragraph(
            f"They agree.{after} The largest gap between predictions is "
            f"{verdict.largest_prediction_gap:.2g}.",
            "verdict",
        )


def _finding(finding: Finding, library: str) -> str:
    of_class = f"class {finding.class_name}, " if finding.class_name else ""
    ends = {"base": "At the start, ", "prediction": "In the end, "}
    at = ends.get(
        finding.what, f"At iteration {finding.iteration}, {of_class}node {finding.node}, "
    )
    ours, theirs = (
        f"{value:.9g}" if isinstance(value, float) else value
        for value in (finding.ours, finding.theirs)
    )
    text = f"{at}our {finding.what} is {ours} and {library}'s is {theirs}."
    if finding.our_gain is not None and finding.their_gain is not None:
        text += f" The gains to compare are {finding.our_gain:.12g} and {finding.their_gain:.12g}."
    return (
        text
        + {
            "tie": " That is a tie.",
            "rounding": " That is within the library's rounding.",
            "difference": "",
        }[finding.kind]
    )
