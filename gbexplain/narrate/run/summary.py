"""The end of a worked example: the loss by iteration, the whole model, and feature importance."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from gbexplain.document import Chart, Equations, Heading, Panel, Paragraph, Series, Text
from gbexplain.engine.formulas import Number
from gbexplain.expression import Expression, Numeral, Symbol, Words, apply, equal, total
from gbexplain.narrate.meanings import spelled_out
from gbexplain.narrate.page import (
    EVERYTHING,
    AnyPage,
    Blocks,
    Column,
    Page,
    capitalised,
    left_out,
    table,
)
from gbexplain.narrate.run import charts, rows
from gbexplain.narrate.run.narrator import narrator_of
from gbexplain.steps.importance import LISTED_FEATURES, other_features
from gbexplain.steps.step import Step
from gbexplain.trees.held_out import best_of
from gbexplain.trees.rows import Rows

_LOSS_ROWS = 21
_BAR = 20


def loss_change(page: Page, iteration: int) -> Paragraph:
    old, new = page.steps.totals(iteration - 1).loss, page.steps.totals(iteration).loss
    before, after = page.figures.apart(old, new)
    way = "falls" if new.value < old.value else "rises"
    change = (
        ("stays at ", after)
        if before.text == after.text
        else (f"{way} from ", before, " to ", after)
    )
    return Paragraph((f"The training {page.steps.loss.total_name} ", change, "."))


def overfitting(page: Page) -> Paragraph:
    scores = page.trace.scores
    return held_out_verdict([x.held_out_mean for x in scores], [x.mean for x in scores])


def held_out_verdict(held: Sequence[Number], training: Sequence[Number] = ()) -> Paragraph:
    """From the losses by iteration. To overfit is to lower the training loss and raise this one."""
    best = best_of(held)
    if best == len(held) - 1:
        after = "That is the last one, so these figures cannot say whether more would help."
    elif math.isclose(held[-1], held[best]):
        after = "With all the trees it is the same."
    elif not training:
        after = "The trees after that raise it, which is the usual sign of overfitting."
    elif training[-1] < training[best]:
        after = "The trees after that raise it while they lower the training loss: they overfit."
    else:
        after = "The trees after that raise it, and do not lower the training loss either."
    where = f"after iteration {best}" if best else "at the base"
    return Paragraph(f"The held-out loss is lowest {where}. {after}", "verdict")


def iterations_listed(page: Page) -> list[int]:
    return _listed(page, page.settings.iterations, page.trace.best_iteration)


def _listed(page: AnyPage, last: int, best: int | None) -> list[int]:
    most = EVERYTHING if page.is_full else _LOSS_ROWS
    strides = (size * 10**power for power in range(9) for size in (1, 2, 5))
    stride = next(step for step in strides if last // step < most)
    return sorted({*range(0, last, stride), 1, last, best or 0})


def loss_table(
    page: AnyPage,
    losses: Mapping[str, Callable[[int], Step]],
    last: int,
    best: int | None,
    has_base: bool = True,
) -> Blocks:
    """`losses` has each column's header, and its number after an iteration."""
    shown = [i for i in _listed(page, last, best) if i or has_base]
    header = "Iteration" if has_base else "Trees"
    columns: list[Column] = [(header, "r", [str(i) if i else "base" for i in shown])]
    columns += [page.numbers(capitalised(name), map(of, shown)) for name, of in losses.items()]
    if best is not None:
        columns.append(("", "l", ["best" if i == best else "" for i in shown]))
    yield table(columns, marked=frozenset([shown.index(best)] if best is not None else []))
    yield from left_out(
        len(shown) - has_base, last, "iteration" if has_base else "tree", "--detail full"
    )


def loss_chart(
    name: str,
    held: Sequence[Number],
    best: int | None,
    *,
    training: Sequence[Number] = (),
    has_base: bool = True,
    marked: int | None = None,
) -> Chart:
    """From the losses by iteration. A line is ruled at the `marked` one."""
    drawn = {*charts.thinned(len(training or held)).tolist(), best or 0, marked or 0}
    shown = sorted(drawn if has_base else drawn - {0} | {1})
    series = []
    if training:
        series.append(Series("training", shown, [float(training[i]) for i in shown], "line"))
    if held:
        series.append(Series("held out", shown, [float(held[i]) for i in shown], "dashed"))
    if best is not None:
        series.append(Series("best", [best], [float(held[best])], "star"))
    if marked is not None:
        series.append(Series("", [marked], [], "rule"))
    return Chart("The loss after each iteration.", [Panel("Iteration", name, series)])


def chart_of_run(page: Page, marked: int | None = None) -> Chart:
    trace = page.trace
    chart = loss_chart(
        page.steps.loss.mean_name,
        [score.held_out_mean for score in trace.scores if page.problem.held_out],
        trace.best_iteration,
        training=[score.mean for score in trace.scores],
        has_base=trace.algorithm.corrects_earlier_trees,
        marked=marked,
    )
    return replace(chart, is_overview=True)


def losses(page: Page) -> Blocks:
    loss = page.steps.loss
    best = page.trace.best_iteration
    totals = page.steps.totals
    columns: dict[str, Callable[[int], Step]] = {
        loss.total_name: lambda i: totals(i).loss,
        loss.mean_name: lambda i: totals(i).mean_loss,
    }
    if page.problem.held_out:
        columns[f"held-out {loss.mean_name}"] = lambda i: totals(i).held_out_mean_loss
    yield Heading("Loss by iteration", 2)
    count = "the sum of the weights" if page.steps.is_weighted else "the number of rows"
    yield Paragraph(
        f"The {spelled_out(loss.mean_name)} is the {loss.total_name} divided by {count}."
    )
    yield from loss_table(page, columns, page.settings.iterations, best)
    if best is not None:
        yield overfitting(page)
    elif page.problem.held_out:
        yield Paragraph(
            "Each iteration's loss is measured with its own δ, and a smaller δ alone lowers it. "
            "So these figures cannot say which iteration is best."
        )
    if page.pictures:
        yield chart_of_run(page)


def model(page: Page) -> Blocks:
    steps = page.steps
    count = page.settings.iterations
    eta = page.figures.of(steps.setting("eta"))
    narrator = narrator_of(page)
    shown = range(1, count + 1) if count <= 4 else (1, 2, count)
    trees: list[Expression] = [eta * narrator.tree(m) for m in shown]
    if count > 4:
        trees.insert(2, Words("…"))
    offset = page.data.offset
    whole = apply("Call", Symbol("F"), Symbol("x"))
    lines: list[tuple[Text, Expression]] = [
        (
            name,
            equal(
                whole,
                total(
                    [Words(offset.name) if offset else page.figures.of(steps.base(k).base), *trees]
                ),
            ),
        )
        for k, name in enumerate(page.trace.tree_classes or ("",))
    ]
    if steps.loss.has_link:
        lines.append(("", equal(*steps.loss.link_in_symbols())))
    yield Heading("The whole model", 2)
    yield Equations(lines)


def final_classes(page: Page) -> Blocks:
    classes, last = page.data.classes, page.settings.iterations
    if classes is None:
        return
    names = page.trace.tree_classes or classes[1:]
    predicted = page.steps.tree(last).predicted_classes
    by_class = {name: rows.shown_rows(page, last, k) for k, name in enumerate(names)}
    columns = [page.id_column()]
    for name, shown in by_class.items():
        header = (
            (Symbol("F"), f"({name})")
            if page.trace.tree_classes
            else ("Log-odds ", Symbol("F", last))
        )
        columns.append(page.numbers(header, [row.margin for row in shown]))
    for name, shown in by_class.items():
        columns.append(page.numbers(f"p({name})", [row.prediction for row in shown]))
    columns.append(("Predicted", "l", [classes[predicted[row]] for row in page.shown_rows]))
    columns.append(("Actual", "l", [classes[int(page.data.y[row])] for row in page.shown_rows]))
    rule = (
        "the class with the highest p"
        if page.trace.tree_classes
        else f"{classes[1]} where p is above 0.5"
    )
    yield Heading("Final predictions", 2)
    yield Paragraph(
        f"The model predicts {rule}. Its accuracy is the share of training rows that it gets right."
    )
    yield table(columns)
    yield Equations([("", page.line(page.steps.totals(last).accuracy))])


def importance(page: Page) -> Blocks:
    entries = page.trace.importance()
    yield Heading("Feature importance", 2)
    if not any(entry.splits for entry in entries):
        yield Paragraph("No tree makes a split, so no feature plays a part.")
        return
    is_whole = page.view.all or len(entries) <= LISTED_FEATURES + 1
    shown = entries if is_whole else entries[:LISTED_FEATURES]
    totals = [page.steps.feature_totals(entry.feature) for entry in shown]
    names = [entry.feature for entry in shown]
    splits = [each.splits for each in totals]
    gains = [each.total_gain for each in totals]
    shares = [Numeral(f"{each.share.value:.1%}", each.share) for each in totals]
    bars = ["█" * round(_BAR * entry.share) for entry in shown]
    if rest := entries[len(shown) :]:
        names.append(f"{len(rest)} others (--all)")
        count, gain, share = (each.others for each in other_features(page.steps.finished))
        splits.append(count)
        gains.append(gain)
        shares.append(Numeral(f"{share.value:.1%}", share))
        bars.append("")
    yield Paragraph(
        "A feature's importance here is its total gain: its share of the gain of all the splits "
        "that were kept."
    )
    yield table(
        [
            ("Feature", "l", names),
            page.numbers("Splits", splits),
            page.numbers("Total gain", gains),
            ("Share", "r", shares),
            ("", "l", bars),
        ]
    )


def result(page: Page) -> Blocks:
    yield from losses(page)
    yield from model(page)
    yield from final_classes(page)
    yield from importance(page)


def new_rows(page: Page) -> Blocks:
    if page.problem.new_rows:
        yield Heading("New rows", 2)
        given = Rows(page.trace.model, page.problem.new_rows)
        from gbexplain.narrate.models.prediction_table import predictions_table

        yield from predictions_table(given, page.figures, page.max_rows, page.steps)
