"""What a page says of gradient boosting's splits and leaves."""

from gbexplain.document import Equations, Paragraph, Text
from gbexplain.expression import Expression, Symbol, apply, equal
from gbexplain.narrate.page import Blocks, Column, table
from gbexplain.narrate.run.narrator import Lines, Narrator
from gbexplain.narrate.worked_line import symbols_of, worked
from gbexplain.steps.rows import Row
from gbexplain.steps.splits import Division


class LeastSquaresNarrator(Narrator):
    title = "Gradient boosting"
    name = "gradient boosting"
    tree_letter = "h"
    first_step = "Residuals"
    row_weights = "a row of weight v = 2 counts as two rows in every sum, mean, share and quantile"
    score_header = score_word = "SSE"
    ahead = "less"

    def row_columns(self, rows: list[Row]) -> list[Column]:
        if not self.page.data.classes:
            return []
        header = symbols_of(rows[0].hessians, subscripts=False)
        return [self.page.numbers(header, [row.hessians for row in rows])]

    def introduce_scores(self) -> Blocks:
        yield Paragraph(
            "Each side of a split would predict the mean of its residuals. "
            "The SSE about those means is what it would still miss, so the lowest SSE wins. "
            "A split's gain is how far its SSE is below that of the parent P, the same rows "
            "undivided."
        )
        one_side = equal(Symbol("SSE"), symbols_of(self.root.sse))
        both = equal(Symbol("SSE"), symbols_of(self.any_split.split_sse))
        yield Equations([("One side", one_side), ("The split", both)])

    def side_columns(self, splits: list[Division]) -> list[Column]:
        page, sides, node = self.page, self.sides(splits), splits[0].node
        columns: list[Column] = []
        for name, groups in sides.items():
            if node.n <= 7 and page.ids(node.rows):
                columns.append((f"{name} IDs", "l", [page.ids(g.rows, ",") or "" for g in groups]))
            else:
                columns.append(self.column(groups[0].n.symbol, groups, "n"))
        columns += [self.column(f"{name} mean", groups, "mean") for name, groups in sides.items()]
        return columns + [
            self.column(f"{name} SSE", groups, "sse") for name, groups in sides.items()
        ]

    def work_out(self, split: Division) -> Blocks:
        page, sides = self.page, {"Left": split.left, "Right": split.right}
        lines: Lines = []
        for name, group in sides.items():
            lines += [(name, page.line(group.residual_sum))]
            lines += [("", page.line(group.W))] if group.has("W") else []
            lines += [("", page.line(group.mean))]
        yield Equations(lines)
        if split.node.n <= page.max_rows:
            members = [
                (name, g.member(row)) for name, g in sides.items() for row in g.rows.tolist()
            ]
            generic = self.root.member(None)
            yield table(
                [
                    (
                        page.id_column()[0],
                        "l",
                        [page.data.row_id(m.at.cell or 0) for _, m in members],
                    ),
                    ("Side", "l", [name.lower() for name, _ in members]),
                    page.numbers(Symbol("r"), [m.row.residuals for _, m in members]),
                    page.numbers(generic.distances.symbol, [m.distances for _, m in members]),
                    page.numbers(generic.squares.symbol, [m.squares for _, m in members]),
                ]
            )
        lines = [(name, page.line(group.sse)) for name, group in sides.items()]
        lines.append(("Split", page.line(split.split_sse)))
        lines.append(("No split", page.line(split.parent.sse, inline=["squares"])))
        gain = worked(page.figures, split.gain, symbols_of(split.gain))
        yield Equations([*lines, ("Gain", gain)])

    def about_weights(self, formula: Expression) -> Text:
        if not self.page.data.classes:
            return "A leaf's weight is the mean of its residuals: ", formula, "."
        hessians = apply("Sum", symbols_of(self.steps.row(1, 0, 0).hessians, subscripts=False))
        opening = "A leaf adds to F, not to p, so its weight is a Newton step: "
        return opening, formula, ", with ", equal(Symbol("H"), hessians), "."
