"""One split, and one leaf, worked out in full."""

from gbexplain.document import Equations, Math, Paragraph
from gbexplain.engine import formulas
from gbexplain.engine.formulas import Number
from gbexplain.engine.losses import Robust
from gbexplain.narrate.arithmetic import GAIN
from gbexplain.narrate.number_format import LONGEST_SUM, bracketed, equals, in_full
from gbexplain.narrate.page import Blocks, Page, table
from gbexplain.problem.dataset import Array
from gbexplain.trace.candidates import Candidate, Side
from gbexplain.trace.nodes import Node

Lines = list[tuple[str, str]]


def _sides(node: Node, candidate: Candidate) -> list[tuple[str, str, Array, Side]]:
    left, right = node.sides(candidate.rule)
    return [("Left", "L", left, candidate.left), ("Right", "R", right, candidate.right)]


def split_worked_out(page: Page, node: Node, candidate: Candidate) -> Blocks:
    sides = _sides(node, candidate)
    where = [
        f"{page.which_rows(rows)} {'goes' if len(rows) == 1 else 'go'} {name.lower()}"
        for name, _, rows, _ in sides
    ]
    yield Paragraph(f"Under {candidate.text}, {where[0]} and {where[1]}.")
    yield from _gain(page, node, candidate) if page.is_xgb else _sse(page, node, candidate)


def _gain(page: Page, node: Node, candidate: Candidate) -> Blocks:
    arithmetic, inputs, sums, lines = page.arithmetic, node.tree.inputs, node.sums, Lines()
    left, right = candidate.left, candidate.right
    for name, letter, rows, side in _sides(node, candidate):
        label = name + f", n = {side.n:,}" * (side.n != side.H)
        lines.append(
            (
                label,
                equals(
                    f"G_{letter}",
                    arithmetic.total(inputs.g[rows[: LONGEST_SUM + 1]].tolist(), side.G),
                ),
            )
        )
        lines.append(
            (
                "",
                equals(
                    f"H_{letter}",
                    arithmetic.total(inputs.h[rows[: LONGEST_SUM + 1]].tolist(), side.H),
                ),
            )
        )
    lines.append(("Parent", equals("G_P", arithmetic.total([left.G, right.G], sums.G))))
    lines.append(("", equals("H_P", arithmetic.total([left.H, right.H], sums.H))))
    yield Equations(lines)
    yield similarities_and_gain(page, node, candidate)


def similarities_and_gain(page: Page, node: Node, candidate: Candidate) -> Equations:
    arithmetic, left, right, sums = page.arithmetic, candidate.left, candidate.right, node.sums
    three = [("L", left), ("R", right), ("P", sums)]
    lines = [
        ("Shrunk by α" * (letter == "L"), arithmetic.shrinking(side.G))
        for letter, side in three
        if page.settings.alpha
    ]
    lines += [
        (
            "Similarity" * (letter == "L"),
            equals(f"S_{letter}", arithmetic.similarity(s.G, s.H, s.similarity)),
        )
        for letter, s in three
    ]
    gain = arithmetic.gain(left.similarity, right.similarity, sums.similarity, candidate.gain)
    return Equations(
        [*lines, ("Gain", equals(GAIN if page.first("gain in symbols") else None, gain))]
    )


def paper_form(page: Page, gain: Number) -> Paragraph:
    figures, gamma = page.figures, page.trace.setup.gamma
    step = f"½ × {bracketed(figures.fixed(gain))} − {in_full(page.settings.gamma)}"
    formula = Math(equals("½ × Gain − γ", step, figures.fixed(formulas.half_gain(gain, gamma))))
    return Paragraph(("In the form of the XGBoost paper, ", formula, "."), "aside")


def _sse(page: Page, node: Node, candidate: Candidate) -> Blocks:
    figures, inputs, sides, lines = page.figures, node.tree.inputs, _sides(node, candidate), Lines()
    for name, letter, rows, side in sides:
        terms = figures.sum_of((0 - inputs.g[rows[: LONGEST_SUM + 1]]).tolist())
        count = figures.operand(side.W)
        spelled = f"({terms}) / {count}" if terms and side.n > 1 and len(terms) <= 48 else None
        total = figures.operand(-side.G) if figures.fractions else figures.short(-side.G)
        lines.append(
            (
                name,
                equals(f"mean_{letter}", spelled, f"{total} / {count}", figures.short(side.mean)),
            )
        )
    yield Equations(lines)
    squares: list[list[Number]] = [[], []]
    if node.n <= page.max_rows:
        distances = [node.distances(rows, side) for _, _, rows, side in sides]
        squares = [square.tolist() for _, square in distances]
        rows_in_order = [(name, row) for name, _, rows, _ in sides for row in rows]
        header = ("Weighted " * inputs.setup.weighted, Math("(r − mean)²"))
        yield table(
            [
                (page.id_column()[0], "l", [page.data.row_id(row) for _, row in rows_in_order]),
                ("Side", "l", [name.lower() for name, _ in rows_in_order]),
                (Math("r"), "r", figures.column(inputs.residuals[row] for _, row in rows_in_order)),
                (
                    Math("r − mean"),
                    "r",
                    figures.column(gap for gaps, _ in distances for gap in gaps),
                ),
                (header, "r", figures.column([*squares[0], *squares[1]])),
            ]
        )
    lines = [
        (name, equals(f"SSE_{letter}", page.arithmetic.total(terms, side.sse)))
        for (name, letter, _, side), terms in zip(sides, squares, strict=True)
    ]
    lines.append(
        (
            "Split",
            equals(
                "SSE",
                page.arithmetic.total([candidate.left.sse, candidate.right.sse], candidate.sse),
            ),
        )
    )
    drop = f"{figures.short(node.sse)} − {figures.operand(candidate.sse)}"
    yield Equations(
        [*lines, ("Gain", equals('"SSE with no split" − SSE', drop, figures.short(candidate.gain)))]
    )


def introduce_weights(page: Page) -> Blocks:
    if not page.first("weights"):
        return
    loss, formula = page.trace.setup.loss, Math(f"w = {page.arithmetic.weight_formula}")
    if isinstance(loss, Robust):
        rule = {
            "absolute": "their median",
            "quantile": f"their {in_full(page.settings.quantile)}-quantile",
            "huber": "their median, plus the mean of their distances from it, each clipped to ±δ",
        }[page.settings.loss]
        yield Paragraph(
            "The residuals only choose the splits. A leaf's weight comes from a line search, for "
            f"a step that lowers its rows' loss. Of their errors y − F, it takes {rule}."
        )
    elif page.is_xgb:
        yield Paragraph(
            (
                "A leaf's weight is the step that most lowers its rows' penalised loss: ",
                formula,
                ".",
            )
        )
    elif page.data.classes:
        yield Paragraph(
            (
                "A leaf adds to F, not to p, so its weight is a Newton step: ",
                formula,
                ", with ",
                Math("H = Σp (1 − p)"),
                ".",
            )
        )
    else:
        yield Paragraph(("A leaf's weight is the mean of its residuals: ", formula, "."))


def weight_worked_out(page: Page, node: Node, name: str, rows: Array, side: Side) -> Lines:
    """For some rows of a node: all of them, or one side of a split."""
    figures, symbol = page.figures, "w" if name == "root" else f"w_{name}"
    label = f"{name}, n = {side.n:,}"
    search = node.line_search(rows)
    if search is None:
        H = side.H if page.is_xgb or page.data.classes else side.W
        if H + page.trace.setup.lam <= formulas.FLAT:
            return [(label, f'{symbol} = 0 "because" H + λ = 0')]
        if side.G and not side.weight and page.settings.min_child_weight > H and page.settings.like:
            return [(label, f'{symbol} = 0 "because H is below the minimum child weight"')]
        return [(label, equals(symbol, page.arithmetic.weight(side.G, H, side.weight)))]
    weighted = '"weighted" ' * page.trace.setup.weighted
    centre = weighted + ("quantile" if page.settings.loss == "quantile" else "median")
    weights = ", ".join(map(figures.short, search.weights[:8]))
    listed = [("", f'"with row weights" {weights}')] * (bool(weighted) and side.n <= 8)
    errors = (
        ", ".join(map(figures.short, search.errors[:9])) if side.n <= 8 else f'"of {side.n} errors"'
    )
    if search.correction is None:
        return [(label, equals(symbol, f"{centre}({errors})", figures.fixed(side.weight))), *listed]
    step = f"{figures.short(search.centre)} + {figures.operand(search.correction)}"
    clipped = (
        ", ".join(map(figures.short, search.clipped))
        if side.n <= 8
        else '"of the clipped distances"'
    )
    return [
        (label, equals(f"{centre}({errors})", figures.short(search.centre))),
        *listed,
        ("", equals(f"{weighted}mean({clipped})", figures.short(search.correction))),
        ("", equals(symbol, step, figures.fixed(side.weight))),
    ]


def side_weights(page: Page, node: Node, candidate: Candidate) -> Equations:
    return Equations(
        [
            line
            for _, letter, rows, side in _sides(node, candidate)
            for line in weight_worked_out(page, node, letter, rows, side)
        ]
    )
