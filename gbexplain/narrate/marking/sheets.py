"""A worksheet's question sheet, and the files that go with it."""

import json
from itertools import groupby

from gbexplain.document import Blank, Code, Document, Heading, Math, Paragraph, Text, spans
from gbexplain.grading.marking import Exam
from gbexplain.grading.number_check import Judge, spread
from gbexplain.grading.slips import SLIPS
from gbexplain.narrate.marking.feedback import describe
from gbexplain.narrate.number_format import in_full
from gbexplain.narrate.page import ALGORITHMS, Blocks, Page, table
from gbexplain.narrate.run import candidates, introduction, split_arithmetic
from gbexplain.narrate.run.summary import capitalised
from gbexplain.narrate.run.trees import node_name
from gbexplain.problem.errors import listing
from gbexplain.steps.keys import Key

_HEADERS: dict[str, Text] = {
    "residuals": ("Residual ", Math("r")),
    "gradients": ("Gradient ", Math("g")),
    "hessians": ("Hessian ", Math("h")),
    "margins": ("New ", Math("F")),
    "split": "Split",
    "gain": "Gain",
    "split_sse": "SSE of the split",
    "pruned": "Pruned?",
    "G": Math("G"),
    "H": Math("H"),
    "residual_sum": Math("Σr"),
    "similarity": "Similarity",
    "sse": "SSE",
    "weight": ("Weight ", Math("w")),
    "output": Math("η × w"),
}


class Sheet:
    def __init__(self, page: Page, exam: Exam, student: str | None, as_quiz: bool = False):
        self.page, self.exam, self.student, self.as_quiz = page, exam, student, as_quiz
        self.points = exam.points or {}
        self.keys = sorted(self.points, key=Key.order)

    def document(self) -> Document:
        title = self.page.problem.origin.title or f"{ALGORITHMS[self.page.settings.algo]} by hand"
        return Document(
            title + f" ({self.student})" * bool(self.student and not self.as_quiz), self._blocks()
        )

    def _blocks(self) -> Blocks:
        page, data = self.page, self.page.data
        decimals = self.exam.paper.decimals + 2 * bool(data.classes)
        how = () if self.as_quiz else (" Copy your answers into ", Code("answers.yaml"), ".")
        yield Paragraph(
            (
                f"Predict {data.target.name} with "
                f"{ALGORITHMS[page.settings.algo].replace('Grad', 'grad')}. "
                f"Work to {decimals} decimal places or more throughout. "
                f"There are {page.figures.short(round(sum(self.points.values()), 4))} points.",
                *how,
            )
        )
        yield table([page.id_column(), *introduction.data_columns(page)])
        yield from introduction.method(page)
        yield from candidates.introduce_scores(page)
        yield from split_arithmetic.introduce_weights(page)
        yield Paragraph(self._conventions())
        for section, keys in groupby(self.keys, key=_section):
            yield Heading(section)
            for (kind, k), group in groupby(keys, key=lambda key: (_kind(key), key.tree)):
                if page.trace.tree_classes and kind != "single":
                    yield Heading(f"The tree for {page.trace.tree_classes[k]}", 2)
                yield from self._table(kind, list(group))

    def _conventions(self) -> str:
        page, settings = self.page, self.page.settings
        text = f"{introduction.where_rows_start(page)} "
        if settings.base:
            scale = ", as a probability" * bool(page.data.classes)
            text = f"Start from the base {listing(map(in_full, settings.base))}{scale}. "
        text += f"{introduction.CLASS_SCORES} " * bool(page.trace.tree_classes)
        where = (
            "at the next value up"
            if settings.like == "xgboost"
            else "halfway between neighbouring values"
        )
        text += (
            f"Thresholds lie {where}, and rows that meet the condition go left. "
            "The children of the root are L and R"
        )
        text += ", and those of L are LL and LR." if settings.depth > 1 else "."
        if settings.depth > 1:
            text += (
                " Of tied splits, take the first feature and then the lowest threshold. "
                "If your tree has other nodes than those below, add lines for yours."
            ) * (not settings.like)
        if any(feature.levels for feature in page.data.features):
            text += f" {candidates.ONE_AGAINST_THE_REST}"
        if any(feature.n_missing for feature in page.data.features):
            text += (
                f" {candidates.MISSING_ON_EACH_SIDE} "
                "After such a split, write 'missing left' or 'missing right'."
            )
        if settings.gamma:
            text += (
                " Grow the tree, then prune from the bottom up where "
                f"{'half ' * (settings.gain == 'paper')}the gain is below γ."
            )
        for (iteration, _, path), forced in page.trace.forced.forced.items():
            text += (
                f" In iteration {iteration}, split {node_name(path)} at "
                f"{forced.split.text(page.data.features)}."
            )
        return text

    def _table(self, kind: str, keys: list[Key]) -> Blocks:
        page = self.page
        if kind == "single":
            names: list[Text] = [
                capitalised(describe(page, key)) + self._scale(key) for key in keys
            ]
            yield table(
                [("Question", "l", names), ("Answer", "r", [self._blank(key) for key in keys])],
                for_writing=True,
            )
            return
        lines = list(dict.fromkeys(key._replace(field="") for key in keys))
        if kind == "candidates":
            header: Text = f"Candidate at {node_name(keys[0].path or '')}"
            labels = [
                (
                    key.candidate.text(
                        page.data.features,
                        bool(page.data.features[key.candidate.feature].n_missing),
                    )
                    if key.candidate
                    else ""
                )
                + f", side {key.side}" * bool(key.side)
                for key in lines
            ]
        elif kind == "nodes":
            header, labels = "Node", [key.path or "" for key in lines]
        else:
            header, labels = page.id_column()[0], [page.data.row_id(key.cell or 0) for key in lines]
        headers = _HEADERS | {"predictions": ("New ", Math("p" if page.data.classes else "F"))}
        if not page.is_xgb:  # where h names the tree
            headers["hessians"] = Math("p (1 − p)") if page.data.classes else "Hessian"
        for field in ("gradients", "hessians") if page.trace.setup.weighted else ():
            headers[field] = (*spans(headers[field]), " × weight")
        columns = [
            (
                headers[field],
                "r",
                [
                    self._blank(key) if (key := line._replace(field=field)) in self.points else "–"
                    for line in lines
                ],
            )
            for field in dict.fromkeys(
                key.field for key in sorted(keys, key=lambda key: list(headers).index(key.field))
            )
        ]
        yield table([(header, "l", labels), *columns], for_writing=True)

    def _scale(self, key: Key) -> str:
        if key.field == "predict":
            return f" ({introduction.row_text(self.page.problem.new_rows[key.name or ''])})"
        return ", as the raw score F" * (key.field == "base" and bool(self.page.data.classes))

    def _blank(self, key: Key) -> Blank:
        blank = Blank()
        blank.points, blank.is_choice = self.points[key], key.field in ("split", "pruned")
        answers = self._choices if blank.is_choice else self._numbers
        blank.answers = answers(key) if self.as_quiz else ()
        return blank

    def _choices(self, key: Key) -> list[tuple[str, float, float, str]]:
        node = self.exam.paper.node(key.iteration, key.tree, key.path or "")
        if key.field == "pruned":
            return [
                (word, 0, float((word == "yes") == bool(node.stop)), "") for word in ("yes", "no")
            ]
        table, chosen = node.table, node.split
        shown = table.records(table.scored.listed(table.top(20)))
        rights = (
            [c for c in shown if c.rank == 1]
            if chosen and not node.chosen_by
            else [chosen] * bool(chosen)
        )
        texts = dict.fromkeys([c.text for c in [*shown, *rights] if c] + ["none"])
        return [
            (text, 0, float(text in ([c.text for c in rights if c] or ["none"])), "")
            for text in texts
        ]

    def _numbers(self, key: Key) -> list[tuple[str, float, float, str]]:
        judge, values = Judge(self.exam.paper), self.exam.paper.working().value(key)
        right, (low, high) = float(values[0]), spread(values)
        given = self.page.problem.tolerance or {}
        tolerance = max(given.get("abs", 0), given.get("rel", 0) * abs(right)) or max(
            right - low, high - right, judge.carried_digit / 2
        )
        slips = {
            round(value, 6): slip
            for slip, value in reversed(judge.slip_values(key))
            if key.field in slip.steps
        }
        # A quiz takes the first answer that fits, so no slip may lie within reach of the right one.
        tolerance = min(
            [
                tolerance,
                *(
                    max(abs(v - right) / 2, judge.carried_digit)
                    for v, s in slips.items()
                    if not s.is_convention
                ),
            ]
        )
        answers = [(right, 1.0, "")] + [
            (v, float(s.is_convention), f"That is {s.formula}: {s.message}.")
            for v, s in slips.items()
        ]
        return [
            (f"{value + 0.0:.10g}", tolerance, credit, remark) for value, credit, remark in answers
        ]

    def template(self) -> str:
        keys = self.exam.keys
        student = f" {json.dumps(self.student, ensure_ascii=False)}" if self.student else ""
        lines = [
            "# Write each answer after its colon, with a space between. "
            "Fractions such as -58/3 are fine.",
            "# Write a split as NAME < NUMBER, or as NAME = VALUE for text.",
            f"student:{student}",
        ]
        for whole, cells in groupby(self.keys, key=lambda key: key._replace(cell=None)):
            asked = list(cells)
            if len(asked) > 1 and asked == keys.cells(whole):
                lines.append(
                    f"{_yaml_key(keys.text(whole))}: []  # {len(asked)} numbers in the sheet's "
                    "order, with commas between"
                )
            else:
                lines += [f"{_yaml_key(keys.text(key))}:" for key in asked]
        return "\n".join(lines) + "\n"


def _section(key: Key) -> str:
    return {"base": "The base", "predict": "New rows"}.get(key.field, f"Iteration {key.iteration}")


def _kind(key: Key) -> str:
    if key.field in ("base", "predict", "loss"):
        return "single"
    if key.path is None:
        return "after" if key.field in ("margins", "predictions") else "before"
    return "candidates" if key.candidate else "nodes"


def _yaml_key(text: str) -> str:
    return (
        json.dumps(text, ensure_ascii=False)
        if ": " in text or " #" in text or not text.isprintable()
        else text
    )


def hidden_slips_warning(page: Page, hidden: list[str]) -> str:
    remedies = {
        "forgot-eta": "η is 1" * (page.settings.eta == 1),
        "forgot-lambda": "λ is 0" * (not page.settings.reg_lambda),
        "lambda-outside": "λ is 0" * (not page.settings.reg_lambda),
        "forgot-parent": "the parent's similarity is about 0",
        "forgot-base": "the base is 0" * (not any(page.trace.base)),
    }
    messages = {
        slip.code: slip.code + f" ({remedies[slip.code]})" if remedies.get(slip.code) else slip.code
        for slip in SLIPS
    }
    return (
        "These slips would go unnoticed, because they change no answer: "
        f"{listing(messages[code] for code in hidden)}."
    )
