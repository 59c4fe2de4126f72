"""The text of each file in a worksheet's folder, but for its index."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from gbexplain.assignments.assignment import Cover, Part, of_problem
from gbexplain.assignments.sheets import handout, template
from gbexplain.commands.report import EXTENSIONS, render
from gbexplain.commands.worksheet_folder import Entry
from gbexplain.document import Document, bound_together
from gbexplain.narrate.page import Page
from gbexplain.narrate.run.worked_example import explain_run
from gbexplain.problem import View, limits
from gbexplain.render import moodle


def worksheet_files(
    cover: Cover,
    sheets: Iterable[tuple[Entry, list[Part]]],
    formats: Sequence[str],
    view: View,
) -> Iterator[tuple[str, str]]:
    """Each file's name and its text."""
    view = replace(view, max_rows=limits.WORKSHEET_ROWS, detail=view.detail or "full")
    pages = [name for name in formats if name != "moodle"]
    handouts: list[Document] = []
    solutions: list[Document] = []
    quiz = []

    def page(stem: str, document: Document, format: str) -> tuple[str, str]:
        return stem + EXTENSIONS[format], "".join(render(document, format, view.fragment))

    for entry, parts in sheets:
        yield entry.handout("answers.yaml"), template(cover, parts, entry.student)
        handouts.append(handout(cover, parts, entry.student, view))
        for name in pages:
            yield page(entry.handout("sheet"), handouts[-1], name)
        for part in parts:
            yield entry.problem_file(part.name), part.as_yaml()
            solutions.append(_solution(part, entry, view, pictures=False))
            for name in pages:
                is_drawn = name == "html"
                solution = (
                    _solution(part, entry, view, pictures=True) if is_drawn else solutions[-1]
                )
                yield page(entry.about(part.name, "solution"), solution, name)
        if "moodle" in formats:
            questions = handout(cover, parts, entry.student, view, as_quiz=True)
            worked = bound_together(solutions[-len(parts) :])
            quiz.append((entry.student or "Worksheet", questions, worked))
    for name in pages if len(handouts) > 1 else ():
        yield page("teacher/all-sheets", bound_together(handouts), name)
        yield page("teacher/all-solutions", bound_together(solutions), name)
    if quiz:
        yield "teacher/moodle.xml", "".join(moodle.render(quiz[0][1].title, quiz))


def _solution(part: Part, entry: Entry, view: View, pictures: bool) -> Document:
    """It may be handed out, so it does not tell the seed. Its commands name this sheet's file."""
    page = Page(part.exam.trace, view, pictures, steps=part.exam.paper.steps)
    page.first("seed")
    if entry.student or part.name:
        origin = replace(page.problem.origin, name=entry.problem_file(part.name), is_example=False)
        page.problem = replace(page.problem, origin=origin, given={})
    solution = explain_run(page)
    title = of_problem(part.name, solution.title)
    return Document(f"{title} ({entry.student})" if entry.student else title, list(solution.blocks))
