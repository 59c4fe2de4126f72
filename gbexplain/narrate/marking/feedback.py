"""What a student is told about an answer, and what `why` says about a number."""

import numpy as np

from gbexplain.document import Document, Equations, Listing, Math, Paragraph
from gbexplain.engine.losses import Robust
from gbexplain.grading import why
from gbexplain.grading.marks import Item
from gbexplain.grading.slips import Slip
from gbexplain.grading.working import Division, Group, Rows
from gbexplain.narrate.models.libraries import PRESETS
from gbexplain.narrate.number_format import equals
from gbexplain.narrate.page import Blocks, Page, command
from gbexplain.narrate.run import candidates
from gbexplain.narrate.run.summary import loss_names
from gbexplain.narrate.run.trees import node_name
from gbexplain.problem.errors import counted
from gbexplain.problem.options import as_flags
from gbexplain.steps.keys import Key

_NAMES = {
    "base": "the base",
    "residuals": "the residual",
    "gradients": "the gradient",
    "hessians": "the hessian",
    "margins": "the raw score F",
    "predictions": "the prediction",
    "predict": "the prediction",
    "residual_sum": "the sum of the residuals",
    "similarity": "the similarity",
    "sse": "the SSE",
    "split_sse": "the SSE",
    "gain": "the gain",
    "weight": "the weight",
    "output": "η × w",
    "split": "the threshold",
}


def right_arithmetic(page: Page, key: Key, at: object) -> str | None:
    """A step done properly, from the numbers that come before it."""
    arithmetic, figures, field = page.arithmetic, page.figures, key.field

    def of(place: object, name: str) -> float:
        return float(np.ravel(getattr(place, name)[0])[key.cell or 0])

    if isinstance(at, Group):
        result = float(at.right_way(field)[0])
        G, H = -of(at, "residual_sum"), of(at, "H") if page.is_xgb or page.data.classes else at.W
        if field == "weight" and not isinstance(page.trace.setup.loss, Robust):
            return arithmetic.weight(G, H, result)
        if field == "similarity" and page.is_xgb:
            return arithmetic.similarity(G, H, result)
        if field in ("G", "H"):
            terms = at.tree.gradients if field == "G" else at.tree.hessians
            return arithmetic.total(terms[0, at.rows].tolist(), result)
        return arithmetic.output(of(at, "weight"), result) if field == "output" else None
    if isinstance(at, Division) and field == "gain" and page.is_xgb:
        left, right, parent = (of(group, "similarity") for group in (at.left, at.right, at.parent))
        return arithmetic.gain(left, right, parent, float(at.right_way(field)[0]))
    if isinstance(at, Division) and field == "split_sse":
        return arithmetic.total(
            [of(at.left, "sse"), of(at.right, "sse")], float(at.right_way(field)[0])
        )
    if (
        isinstance(at, Rows)
        and field in ("residuals", "gradients")
        and not (page.trace.setup.weighted or isinstance(page.trace.setup.loss, Robust))
    ):
        pair = [at.y[key.cell or 0], of(at, "predictions_before")][
            :: 1 if field == "residuals" else -1
        ]
        return equals(
            f"{figures.short(pair[0])} − {figures.operand(pair[1])}",
            figures.short(pair[0] - pair[1]),
        )
    if isinstance(at, Rows) and (
        field == "margins" or (field == "predictions" and not page.data.classes)
    ):
        before, output = of(at, "margins_before"), of(at, "outputs")
        return arithmetic.total([before, output], before + output)
    if isinstance(at, Rows) and field == "predictions" and page.settings.loss == "logistic":
        return arithmetic.sigmoid(of(at, "margins"), float(at.right_way(field)[0, key.cell or 0]))
    return None


def slip_sentence(number: str, slip: Slip, key: Key) -> str:
    is_direct = (
        not slip.steps
        or key.field == next(iter(slip.steps))
        or (key.field == "predictions" and "margins" in slip.steps)
    )
    return f"{number} {'is' if is_direct else 'follows from'} {slip.formula}: {slip.message}."


def _shown(page: Page, value: float | str | bool | None) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value or "" if value is None or isinstance(value, str) else page.figures.short(value)


def expected_text(page: Page, item: Item) -> str:
    return _shown(page, item.expected)


def feedback(page: Page, item: Item, hide_answers: bool) -> tuple[str, ...]:
    """Nothing, for an answer that is right or blank."""
    verdict = _verdict(item)
    says_all = hide_answers or item.verdict not in ("wrong", "convention")
    correction = () if says_all else _correction(page, item)
    return (f"{verdict} ", *correction) if correction else (verdict,)


def _verdict(item: Item) -> str:
    given = (item.given or "")[:60]
    given = "−" + given[1:] if given.startswith("-") else given
    if item.verdict in ("correct", "blank"):
        return ""
    if item.verdict == "tied":
        return f"{given} is as good as the key's split. Later answers are marked from yours."
    if item.verdict == "carried" and item.slip is None:
        return "Right, given your earlier answers."
    if item.remark:
        text = f"{given} {item.remark}."
    elif item.slip and item.at.field == "pruned":
        text = f"That follows from {item.slip.formula}: {item.slip.message}."
    elif item.slip:
        text = slip_sentence(given, item.slip, item.at)
    else:
        unexplained = ", and none of the usual slips gives it" if item.written else ""
        text = f"{given} is not right{unexplained}."
    return f"{text} It is charged only once." if item.verdict == "carried" else text


def _correction(page: Page, item: Item) -> tuple[str, ...]:
    if item.at.field == "split" and item.place and item.place[1] and not item.remark:
        name = candidates.score_name(page).replace("Gain", "gain")
        own, best = page.figures.apart(
            *(candidates.score(page, candidate) for candidate in item.place)
        )
        return (f"Its {name} is {own}, and that of {item.place[1].text} is {best}.",)
    if item.at.field in ("split", "pruned") or item.own is None:
        return ()
    yours = (
        "From your earlier answers, "
        if _shown(page, item.own) != _shown(page, item.expected)
        else ""
    )
    if working := right_arithmetic(page, item.at, item.place):
        return yours, Math(working)
    return (f"{yours}{'it' if yours else 'It'} should be {_shown(page, item.own)}.",)


def describe(page: Page, key: Key) -> str:
    """A key in words."""
    name = (
        f"the training {loss_names(page.settings)[0]}"
        if key.field == "loss"
        else _NAMES.get(key.field, key.field)
    )
    if key.field in ("base", "predict"):
        return (
            name
            + f" for {key.name}" * bool(key.name)
            + (f" of class {page.trace.tree_classes[key.cell]}" if key.cell is not None else "")
        )
    parts = [name]
    if key.path:
        node = page.trace.grown(key.iteration)[key.tree].get(key.path)
        split = key.candidate or (
            node.split if node and key.field in ("gain", "split_sse") else None
        )
        if key.side:
            parts.append(f"of the {'left' if key.side == 'L' else 'right'} side")
        parts += [f"of {split.text(page.data.features)} at" if split else "of", node_name(key.path)]
    elif key.cell is not None:
        parts.append(f"of row {page.data.row_id(key.cell)}")
    after = key.field in ("predictions", "margins", "loss")
    has_class = page.trace.tree_classes and key.field != "loss"
    return " ".join([*parts, f"{'after' if after else 'in'} iteration {key.iteration}"]) + (
        f", class {page.trace.tree_classes[key.tree]}" if has_class else ""
    )


def explain_matches(page: Page, got: str, search: why.Search, matches: list[why.Match]) -> Document:
    got = got.strip().replace("-", "−")
    return Document(f"What gives {got}?", _matches(page, got, search, matches))


def _matches(page: Page, got: str, search: why.Search, matches: list[why.Match]) -> Blocks:
    yield Paragraph(f"From {page.subject()}.", "aside")
    for position, match in enumerate(matches):
        yield Paragraph(
            "Or: " * bool(position) + match_sentence(page, got, match),
            "plain" if position else "verdict",
        )
        working = right_arithmetic(page, match.at, match.place)
        if working:
            label = match.key
            if match.slip:
                label = "Here it is" if match.slip.is_convention else "It should be"
            yield Equations([(label, working)])
        elif match.slip and match.right is not None:
            yield Paragraph(f"In this run it is {page.figures.short(match.right)}.")
        if match.changes:
            yield Listing(command("run", page.problem, match.changes))
    if not matches:
        expected = (
            ""
            if search.expected is None or search.key is None
            else f" In this run, {describe(page, search.key)} is "
            f"{page.figures.short(search.expected)}."
        )
        yield Paragraph(f"Nothing here gives that number.{expected}", "verdict")
        reach = (
            "that answer" if search.key else f"the first {counted(len(search.deep), 'iteration')}"
        )
        others = (
            ", the libraries' conventions and the settings that lessons often assume"
            if search.rerun
            else ""
        )
        more = " With --key, rounding by hand is allowed for too." if not search.key else ""
        yield Paragraph(
            f"The run was searched, and for {reach} so were the usual slips{others}.{more}", "aside"
        )


def match_sentence(page: Page, got: str, match: why.Match) -> str:
    what = describe(page, match.at)
    if match.slip is why.THRESHOLD:
        theirs, ours = match.place
        here = f" Here it is {ours}." if ours else ""
        return (
            f"{got} is the threshold that {PRESETS[match.changes['like']]} reports for "
            f"{node_name(match.at.path or '')} in iteration {match.at.iteration}: {theirs}.{here}"
        )
    if match.slip is why.SETTINGS:
        return f"{got} is {what}, with {' '.join(as_flags(match.changes))}."
    if match.slip is None:
        return f"{got} is right: it is {what}."
    return f"For {what}, {slip_sentence(got, match.slip, match.at)}"
