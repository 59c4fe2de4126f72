"""One problem's part of a question sheet, and of the answer file that goes with it."""

import json
import textwrap
from collections.abc import Iterator, Mapping
from itertools import groupby

from gbexplain.document import Blank, Code, Heading, Paragraph, Text
from gbexplain.exercises.quiz import accepted
from gbexplain.grading.marking import Exam
from gbexplain.grading.split_answers import LEAF_WORDS, YES_NO
from gbexplain.narrate.number_format import in_full
from gbexplain.narrate.page import Blocks, Page, capitalised, table
from gbexplain.narrate.run import candidates, histograms, introduction, rows
from gbexplain.narrate.run.narrator import narrator_of
from gbexplain.narrate.run.outlines import outline_of
from gbexplain.problem.errors import listing
from gbexplain.problem.splits import NO_SPLIT, Forced
from gbexplain.steps.givens import node_name
from gbexplain.steps.run import Steps
from gbexplain.steps.step import Key, Stage
from gbexplain.steps.totals import NewRow


class Sheet:
    def __init__(
        self, page: Page, exam: Exam, *, prefix: str, texts: Mapping[Key, str], as_quiz: bool
    ):
        self.page = page
        self.exam = exam
        self.prefix = prefix  # of every key
        self.texts = texts  # questions in the teacher's own words
        self.as_quiz = as_quiz
        self.points = exam.points or {}
        self.keys = sorted(self.points, key=page.steps.order)

    @property
    def title(self) -> str:
        return self.page.problem.origin.title or f"{narrator_of(self.page).title} by hand"

    def blocks(self, about_points: Text) -> Blocks:
        page = self.page
        data = page.data
        page.first("seed")  # so that it is not told: it would give everyone's numbers
        decimals = self.exam.paper.advised_decimals
        task = f"Predict {data.target.name}" if page.steps.loss.has_target() else "Grow one tree"
        yield Paragraph(
            (
                f"{task} with {narrator_of(page).name}. "
                f"Work to {decimals} decimal places or more throughout. ",
                about_points,
            )
        )
        yield table([page.id_column(), *introduction.data_columns(page)])
        yield from outline_of(page).method(page)
        yield from histograms.the_bins(page)
        yield from candidates.introduce_scores(page)
        yield from narrator_of(page).introduce_weights()
        yield Paragraph(self._conventions())
        for section, keys in groupby(self.keys, key=self._section):
            yield Heading(section)
            for (kind, k), alike in groupby(
                keys, key=lambda key: (_kind(page.steps, key), key.tree)
            ):
                group = list(alike)
                if page.steps.names_class(group[0]) and kind != "single":
                    yield Heading(f"The tree for {page.steps.classes[k]}", 2)
                if kind in ("nodes", "candidates") and page.first(f"draw {section} {k}"):
                    yield from rows.draw(page, page.steps.tree(group[0].iteration, k))
                for key, text in self._texts_of(group):
                    yield from paragraphs(text, label=self._name(key))
                yield from self._table(kind, group)

    def _name(self, key: Key) -> str:
        return self.prefix + self.exam.keys.text(key)

    def _texts_of(self, cells: list[Key]) -> Iterator[tuple[Key, str]]:
        for key, text in self.texts.items():
            if self.exam.keys.cells(key)[0] in cells:
                yield key, text

    def _section(self, key: Key) -> str:
        if key.name:
            return "New rows" if key.field in NewRow.definitions() else "Feature importance"
        if not self.page.settings.has("iterations"):
            return "The tree"
        return f"Iteration {key.iteration}" if key.iteration else "The base"

    def _conventions(self) -> str:
        page, settings = self.page, self.page.settings
        text = f"{outline_of(page).where_rows_start(page)} "
        if settings.base:
            loss = page.steps.loss
            kind = f"{loss.prediction_name.lower()} {loss.letter}"
            scale = f", as the {kind}" if loss.has_link else ""
            text = f"Start from the base {listing(map(in_full, settings.base))}{scale}. "
        if page.trace.tree_classes:
            text += f"{introduction.class_scores(page)} "
        # Those that are split two ways.
        features = [x for x in page.data.features if not (x.levels and settings.splits_by_value)]
        if features:
            text += (
                f"{candidates.about_thresholds(page)} Rows that meet the condition go left. "
                "The children of the root are L and R"
            )
            text += ", and those of L are LL and LR." if settings.depth > 1 else "."
        if settings.depth > 1 and not settings.like:
            then = " and then the lowest threshold" if features else ""
            text += (
                f" Of tied splits, take the first feature{then}. "
                "If your tree has other nodes than those below, add lines for yours."
            )
        if any(feature.levels for feature in page.data.features):
            text += f" {candidates.about_text(page)}"
        if any(feature.n_missing for feature in features):
            text += (
                f" {candidates.MISSING_ON_EACH_SIDE} "
                "After such a split, write 'missing left' or 'missing right'."
            )
        text += narrator_of(page).for_a_sheet()
        if settings.gamma:
            text += (
                " Grow the tree, then prune from the bottom up where "
                f"{'half ' if settings.gain == 'paper' else ''}the gain is below γ."
            )
        text += "".join(map(self._task, dict.fromkeys(page.trace.forced.forced.values())))
        return text.replace(".  ", ". ")

    def _task(self, forced: Forced) -> str:
        task = f"split {node_name(forced.path)} at {forced.split.text(self.page.data.features)}"
        if forced.split == NO_SPLIT:
            task = "make no split"
        if classes := self.page.trace.tree_classes:
            whose = "every class" if forced.tree is None else classes[forced.tree]
            task += f" in the tree for {whose}"
        return f" In iteration {forced.iteration}, {task}."

    def _table(self, kind: str, keys: list[Key]) -> Blocks:
        page = self.page
        if kind == "single":
            names: list[Text] = [
                capitalised(page.steps.step(key).words) + self._scale(key) for key in keys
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
                + (f", side {key.side}" if key.side else "")
                for key in lines
            ]
        elif kind == "nodes":
            header, labels = "Node", [key.path or "" for key in lines]
        else:
            header, labels = page.id_column()[0], [page.data.row_id(key.cell or 0) for key in lines]
        # A node's split and its score come before the sums over its rows.
        fields = {key.field: key for key in sorted(keys, key=page.steps.position)}
        columns = [
            (
                page.steps.label(key),
                "r",
                [self._blank(line._replace(field=key.field)) for line in lines],
            )
            for key in sorted(
                fields.values(), key=lambda key: page.steps.kind(key).scope != "split"
            )
        ]
        yield table([(header, "l", labels), *columns], for_writing=True)

    def _scale(self, key: Key) -> str:
        if key.field in NewRow.definitions():
            return f" ({introduction.row_text(self.page.problem.new_rows[key.name or ''])})"
        is_raw_score = key.field == "base" and self.page.steps.loss.has_link
        return ", as the raw score F" if is_raw_score else ""

    def _blank(self, key: Key) -> Text:
        if key not in self.points:
            return "–"
        blank = Blank()
        blank.key = self._name(key)
        blank.points, blank.is_choice = self.points[key], key.field in ("split", "pruned")
        blank.is_split = key.field == "split"
        blank.in_list = "" if key.cell is None else self._name(key._replace(cell=None))
        blank.words = self._words(key)
        blank.answers = [
            (
                text,
                tolerance,
                float(credit),
                f"That is {slip.formula}: {slip.message}." if slip else "",
            )
            for text, tolerance, credit, slip in (accepted(self.exam, key) if self.as_quiz else ())
        ]
        return blank

    def _words(self, key: Key) -> list[str]:
        """They are the same whatever the answer is."""
        data = self.page.data
        if key.field == "pruned":
            return list(YES_NO)
        if key.field == "split":
            by_value = self.page.settings.splits_by_value
            return [*LEAF_WORDS, *(x.name for x in data.features if x.levels and by_value)]
        if not data.classes:
            return []
        step = self.page.steps.step(key)
        return [name for name in data.classes if step.place.as_number(step.name, name) != name]

    def template(self) -> Iterator[str]:
        """The lines of the answer file."""
        for whole, cells in groupby(self.keys, key=lambda key: key._replace(cell=None)):
            asked = list(cells)
            for _, text in self._texts_of(asked):
                yield from comments(text)
            if len(asked) > 1 and asked == self.exam.keys.cells(whole):
                yield (
                    f"{_yaml_key(self._name(whole))}: []  # {len(asked)} numbers in the sheet's "
                    "order, with commas between"
                )
            else:
                yield from (f"{_yaml_key(self._name(key))}:" for key in asked)


def paragraphs(text: str | None, label: str = "") -> Blocks:
    """A teacher's or a student's words, as text. Each line is a paragraph."""
    lines = filter(None, map(str.strip, (text or "").splitlines()))
    for position, line in enumerate(lines):
        yield Paragraph((Code(label), ": ", line) if label and not position else line)


def comments(text: str | None) -> Iterator[str]:
    """The same for an answer file, where no character of it may start a line of YAML."""
    for line in (text or "").splitlines():
        printable = "".join(c if c.isprintable() else " " for c in line)
        for piece in textwrap.wrap(printable, 98, break_long_words=False, break_on_hyphens=False):
            yield f"# {piece}"


def _kind(steps: Steps, key: Key) -> str:
    if not steps.label(key):
        return "single"
    if key.path is None:
        return "before" if steps.stages[key.field] == Stage.BEFORE_TREE else "after"
    return "candidates" if key.candidate else "nodes"


def _yaml_key(text: str) -> str:
    return (
        json.dumps(text, ensure_ascii=False)
        if ": " in text or " #" in text or not text.isprintable()
        else text
    )


def hidden_slips_warning(exams: list[Exam], hidden: list[str]) -> str:
    """A cause is given only if it holds on every sheet."""
    named = []
    for code in hidden:
        cause, *others = {_cause(code, exam) for exam in exams}
        named.append(f"{code} ({cause})" if cause and not others else code)
    return (
        "These slips may go unnoticed, since with the right tree they change no answer by more "
        f"than rounding does: {listing(named)}."
    )


def _cause(code: str, exam: Exam) -> str | None:
    """What is true of this sheet, and enough by itself to hide the slip."""
    return next((slip.hidden_by(exam) for slip in exam.paper.slips if slip.code == code), None)
