"""`learn`: the lessons, given runs of the bundled examples to take their numbers from."""

from typing import Any

from gbexplain.commands.report import Report
from gbexplain.commands.start import prepare
from gbexplain.document import Document
from gbexplain.narrate.lessons import topics as lessons
from gbexplain.narrate.page import Page
from gbexplain.problem import View
from gbexplain.problem.options import Options, parse_options
from gbexplain.readers import files, read_source


def learn(topic: str | None, options: Options) -> Report:
    def page(example: str, **settings: Any) -> Page:
        flags = parse_options(settings)
        return Page(
            prepare(read_source(files.find_example(example), flags), flags), View.of(options)
        )

    name = topic and lessons.find_topic(topic)

    def document(view: View, is_html: bool) -> Document:
        with_links = is_html and not view.fragment
        if name:
            return lessons.explain_topic(name, page, with_links)
        return lessons.list_topics(page, with_links)

    return Report(document, {}, options)
