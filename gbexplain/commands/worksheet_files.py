"""The text of each file in a worksheet's folder, but for its index."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product

from gbexplain.assignments.assignment import Cover, Part, of_problem
from gbexplain.assignments.sheets import handout, template
from gbexplain.assignments.solutions import solution
from gbexplain.commands.report import EXTENSIONS, render
from gbexplain.commands.worksheet_folder import Entry
from gbexplain.document import Code, Document, Paragraph, bound_together, spans
from gbexplain.narrate.page import Page
from gbexplain.narrate.run.worked_example import explain_run
from gbexplain.problem import View, limits
from gbexplain.render import markdown, moodle


def worksheet_files(
    cover: Cover,
    sheets: Iterable[tuple[Entry, list[Part]]],
    formats: Sequence[str],
    view: View,
) -> Iterator[tuple[str, str]]:
    """Each file's name and its text."""
    has_detail = view.detail is not None
    view = replace(view, max_rows=limits.WORKSHEET_ROWS, detail=view.detail or "full")
    pages = [name for name in dict.fromkeys(formats) if name != "moodle"]
    handouts = _Stack(view)
    solutions = _Stack(view)
    quiz = []
    for entry, parts in sheets:
        yield entry.handout("answers.yaml"), template(cover, parts, entry.student)
        sheet = handout(cover, parts, entry.student, view)
        to_print = [name for name in pages if name != "html" or view.fragment]
        yield from handouts.add(entry.handout("sheet"), sheet, to_print)
        if to_print != pages:
            yield _page(entry.handout("sheet"), _to_fill_in(sheet, entry.student), "html", view)
        for part in parts:
            yield entry.problem_file(part.name), part.as_yaml()
        stem = entry.kept_back("solution")
        if parts[0].name:
            files = [(part, entry.problem_file(part.name)) for part in parts]
            yield from solutions.add(stem, solution(cover, files, entry.student, view), pages)
            for part, name in product(parts if has_detail else (), pages):
                run = _whole_run(part, entry, view, pictures=name == "html")
                yield _page(entry.about(part.name, "solution"), run, name, view)
        else:
            plain = [name for name in pages if name != "html"]
            yield from solutions.add(stem, _whole_run(parts[0], entry, view, pictures=False), plain)
            if "html" in pages:
                yield _page(stem, _whole_run(parts[0], entry, view, pictures=True), "html", view)
        if "moodle" in formats:
            questions = handout(cover, parts, entry.student, view, as_quiz=True)
            quiz.append((entry.student or "Worksheet", questions, solutions.documents[-1]))
    for name in pages if len(handouts.documents) > 1 else ():
        yield handouts.in_one("teacher/all-sheets", name)
        yield solutions.in_one("teacher/all-solutions", name)
    if quiz:
        yield "teacher/moodle.xml", "".join(moodle.render(quiz[0][1].title, quiz))


def _page(stem: str, document: Document, format: str, view: View) -> tuple[str, str]:
    return stem + EXTENSIONS[format], "".join(render(document, format, view.fragment))


@dataclass
class _Stack:
    """Each student's page of one kind. They are also written as one file, to be printed."""

    view: View
    documents: list[Document] = field(default_factory=list)
    as_markdown: list[str] = field(default_factory=list)

    def add(self, stem: str, document: Document, formats: list[str]) -> Iterator[tuple[str, str]]:
        self.documents.append(document)
        for format in formats:
            name, text = _page(stem, document, format, self.view)
            self.as_markdown += [text] if format == "markdown" else []
            yield name, text

    def in_one(self, stem: str, format: str) -> tuple[str, str]:
        if format == "markdown":
            return stem + EXTENSIONS[format], markdown.bound(self.as_markdown)
        return _page(stem, bound_together(self.documents), format, self.view)


def _to_fill_in(sheet: Document, student: str | None) -> Document:
    """The same sheet, for a page that writes the answer file by itself."""
    by_copying = (" Copy your answers into ", Code("answers.yaml"), ".")
    blocks = list(sheet.blocks)
    for position, block in enumerate(blocks):
        if isinstance(block, Paragraph) and (text := tuple(spans(block.text)))[-3:] == by_copying:
            blocks[position] = Paragraph((*text[:-3], " Hand in the file that this page saves."))
    return Document(sheet.title, blocks, filled_in_by=student or "")


def _whole_run(part: Part, entry: Entry, view: View, pictures: bool) -> Document:
    """It may be handed out, so it does not tell the seed. Its commands name this sheet's file."""
    page = Page(part.exam.trace, view, pictures, steps=part.exam.paper.steps)
    page.first("seed")
    if entry.student or part.name:
        origin = replace(page.problem.origin, name=entry.problem_file(part.name), is_example=False)
        page.problem = replace(page.problem, origin=origin, given={})
    run = explain_run(page)
    title = of_problem(part.name, run.title)
    return Document(f"{title} ({entry.student})" if entry.student else title, list(run.blocks))
