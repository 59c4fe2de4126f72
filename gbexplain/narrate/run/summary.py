"""The end of a worked example: the loss by iteration, the whole model, and feature importance."""

from gbexplain.document import Equations, Heading, Math, Paragraph, Text
from gbexplain.models.ledger import Ledgers
from gbexplain.narrate.arithmetic import SIGMOID, SOFTMAX
from gbexplain.narrate.models.predict import predictions_table
from gbexplain.narrate.number_format import in_full
from gbexplain.narrate.page import EVERYTHING, Blocks, Page, left_out, table
from gbexplain.narrate.run import charts
from gbexplain.problem import Settings

_LOSS_ROWS, _FEATURES, _BAR = 21, 15, 20


def loss_names(settings: Settings) -> tuple[str, str]:
    """What the total loss is called, and the mean."""
    if settings.loss == "squared":
        return "SSE", "MSE"
    name = "log loss" if settings.loss in ("logistic", "softmax") else "loss"
    return f"total {name}", f"mean {name}"


def what_the_loss_adds_up(page: Page) -> Paragraph:
    total, mean = loss_names(page.settings)
    term = "(y − F)²" if page.settings.loss == "squared" else "L"
    each, count = (
        (" times its row weight", "the sum of those weights")
        if page.trace.setup.weighted
        else ("", "the number of rows")
    )
    return Paragraph(
        (
            f"The {total} adds up each row's ",
            Math(term),
            f"{each}. Dividing by {count} gives the {mean}.",
        ),
        "aside",
    )


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def losses(page: Page) -> Blocks:
    trace, figures = page.trace, page.figures
    scores, best = trace.scores, trace.best_iteration
    total, mean = loss_names(page.settings)
    last, most = len(scores) - 1, EVERYTHING if page.detail == "full" else _LOSS_ROWS
    stride = next(step for step in (1, 2, 5, 10, 20, 50, 100, 200, 500) if last // step < most)
    shown = sorted({*range(0, last, stride), 1, last, best or 0})
    columns: list[tuple[Text, str, list[str]]] = [
        ("Iteration", "r", [str(i) if i else "base" for i in shown]),
        (capitalised(total), "r", figures.column(scores[i].total for i in shown)),
        (capitalised(mean), "r", figures.column(scores[i].mean for i in shown)),
    ]
    if best is not None:
        columns.append(
            (f"Held-out {mean}", "r", figures.column(scores[i].held_out_mean for i in shown))
        )
        columns.append(("", "l", ["best" * (i == best) for i in shown]))
    yield Heading("Loss by iteration", 2)
    yield table(columns, marked=frozenset([shown.index(best)] if best is not None else []))
    yield from left_out(len(shown) - 1, last, "iteration", "--detail full")
    if best is not None:
        after = "It is still falling, so more iterations may help."
        if best < last:
            after = (
                "The trees after that fit the training rows without helping on new ones: "
                "they overfit."
            )
        yield Paragraph(
            f"The held-out loss is lowest {f'after iteration {best}' if best else 'at the base'}. "
            f"{after}",
            "verdict",
        )
    yield from charts.losses(page, mean)


def model(page: Page) -> Blocks:
    trace, count = page.trace, page.settings.iterations
    eta = f"{in_full(page.settings.eta)} × "
    trees = [
        f"{eta}{page.tree_letter}_{m}(x)"
        for m in (range(1, count + 1) if count <= 4 else (1, 2, count))
    ]
    trees[2:2] = ["…"] if count > 4 else []
    names = trace.tree_classes or ("",)
    lines = [
        (name, " + ".join([f"F(x) = {page.figures.short(base)}", *trees]))
        for name, base in zip(names, trace.base, strict=True)
    ]
    if page.data.classes:
        lines.append(("", f"p_k = {SOFTMAX}" if trace.tree_classes else f"p = {SIGMOID}"))
    yield Heading("The whole model", 2)
    yield Equations(lines)


def importance(page: Page) -> Blocks:
    entries = page.trace.importance()
    yield Heading("Feature importance", 2)
    if not any(entry.splits for entry in entries):
        yield Paragraph("No tree makes a split, so no feature plays a part.")
        return
    shown = entries if page.view.all else entries[:_FEATURES]
    yield Paragraph(
        "A feature's importance is its share of the gain of all the splits that were kept."
    )
    yield table(
        [
            ("Feature", "l", [entry.feature for entry in shown]),
            ("Splits", "r", [str(entry.splits) for entry in shown]),
            ("Total gain", "r", page.figures.column(entry.gain for entry in shown)),
            (
                "Share",
                "r",
                [f"{e.share:.1%}" if not 0 < e.share < 0.0005 else "<0.1%" for e in shown],
            ),
            ("", "l", ["█" * round(_BAR * entry.share) for entry in shown]),
        ]
    )
    yield from left_out(len(shown), len(entries), "feature", "--json")


def ending(page: Page) -> Blocks:
    yield Heading("The result")
    yield from losses(page)
    yield from model(page)
    yield from importance(page)
    if page.problem.new_rows:
        yield Heading("New rows", 2)
        yield from predictions_table(
            Ledgers(page.trace.model, page.problem.new_rows), page.figures, page.max_rows
        )
