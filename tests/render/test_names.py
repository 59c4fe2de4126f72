"""Users' text stays text, in every output of every command."""

import ast
import html
import re
import shutil
import subprocess
from pathlib import Path
from shlex import quote
from xml.etree import ElementTree

import pandas as pd
import pytest
import yaml
from markdown_it import MarkdownIt
from xgboost import XGBRegressor

from gbexplain.document import Document, Equations, Paragraph
from gbexplain.expression import Symbol
from gbexplain.render import latex
from gbexplain.render.terminal import spell
from tests.render.test_formats import compiled, needs_latex
from tests.shell import REPOSITORY, attempt, output, write

# Each name is one of these between Qq and Zz, so that it can be found whatever became of it.
MARKUP = {
    "tex": r"\x{%}_$^$",
    "html": "&lt;</script>",
    "markdown": "*a*|`[b](c)",
    "cloze": "{1:SA:=x}~#&",
    "escape": "\x1b[2J",
}
TWO_NAMES = "cost_$,rate_%,y\n1,5,10\n2,3,20\n3,8,15\n4,1,40\n5,9,22\n6,2,50\n"
QUICK = ["tex"]
KINDS = [kind if kind in QUICK else pytest.param(kind, marks=pytest.mark.slow) for kind in MARKUP]


def command_lines(markup):
    """Every column, category, class, row and student has the markup in its name."""
    x, kind, y, label, offset, weight, red, blue, yes, no, maybe, student = (
        f"Qq{markup}Zz{letter}" for letter in "xkyloWrbYNMs"
    )
    rows = [f"Qq{markup}Zz{i}" for i in range(8)]
    features = {x: [1, 2, 3, 4, 5, 6, 7, 8], kind: [red, blue] * 4}
    prices = [10, 31, 12, 35, 50, 72, 53, 78]
    extras = {offset: [1, 2] * 4, weight: [1, 1, 2, 2] * 2}
    for name, columns in {
        "n.tsv": {**features, y: prices},
        "c.tsv": {**features, y: [no, yes, no, yes, maybe, yes, maybe, maybe]},
        "b.tsv": {**features, y: [no, yes, no, yes, no, yes, yes, yes]},
        "o.tsv": {**features, **extras, y: prices},
    }.items():
        pd.DataFrame({"ID": rows, **columns}).to_csv(name, sep="\t", index=False)
    pd.DataFrame({label: rows, x: features[x], y: prices}).to_csv("l.tsv", sep="\t", index=False)
    frame = pd.DataFrame({"size": features[x], "kind": pd.Categorical(features[kind])})
    model = XGBRegressor(n_estimators=2, max_depth=2, enable_categorical=True, max_cat_to_onehot=1)
    model.fit(frame, prices).save_model("m.json")
    frame.to_csv("rows.tsv", sep="\t", index=False)
    paper = {"student": student, "iteration1": {"root": {"split": f"{x} < 2.5", "gain": 1}}}
    write("a.yaml", yaml.safe_dump(paper))
    row = f"--id {quote(rows[1])}"
    return [
        "run n.tsv -n 1 --depth 2 --keys",
        "run c.tsv -n 1 --depth 2 --min-child-weight 0",
        "run c.tsv -n 2 --algo adaboost",
        "run b.tsv -n 1 --algo adaboost",
        "run l.tsv -n 1 --max-bin 4",
        f"run o.tsv -n 1 --algo gb --base-margin {quote(offset)} --weight {quote(weight)}",
        "run --model m.json",
        f"split n.tsv --feature {quote(kind)} --category {quote(red)}",
        "derive n.tsv iteration1.root.gain --all",
        "why n.tsv --got 12.5",
        "compare n.tsv --vary depth=1,2",
        "grade n.tsv a.yaml",
        f"predict c.tsv {row}",
        "predict --model m.json --rows rows.tsv",
        f"shap n.tsv {row} --depth 2 --all",
        f"shap c.tsv {row} --depth 2",
        "shap --model m.json --rows rows.tsv",
        "importance n.tsv --depth 2",
        f"whatif b.tsv {row}",
        "verify n.tsv",
    ]


def pages_in(format, markup):
    pages = {}
    for line in command_lines(markup):
        outcome = attempt(f"{line} --format {format}{' --fragment' * (format == 'latex')}")
        assert outcome.status in (0, 1), (line, outcome.err)
        assert "\x1b" not in outcome.out + outcome.err, line
        pages[line] = outcome.out
    if format in ("text", "html"):
        typed = f"1\n?\n?\nskip\nQq{markup}Zzx < 2.5\nskip\n".encode()
        pages["practice"] = output(
            "practice n.tsv --ask base --ask root.split" + " --format html" * (format == "html"),
            typed,
        )
    write("class.tsv", f"student\tsection\nQq{markup}Zzs\tA\n")
    output(f"worksheet n.tsv --students class.tsv -o hw --format {format}")
    ending = {"text": "txt", "markdown": "md", "latex": "tex"}.get(format, format)
    return pages | {str(path): path.read_text() for path in Path("hw").rglob(f"s*.{ending}")}


def assert_names_are_whole(text, markup, where):
    shown = markup.replace("\x1b", r"\x1b")
    found = re.findall("Qq(.*?)Zz", "".join(text.split()))
    assert set(found) <= {shown}, where
    assert len(found) == text.count("Qq"), where
    return len(found)


def as_read(page):
    """The text of an HTML page, with that of the lines which its numbers open."""
    page = re.sub(r'<(style|script)( type="application/json"[^>]*)?>.*?</\1>', "", page, flags=re.S)
    return html.unescape(re.sub(r"<[^>]*>", "", page))


def markdown_as_read(page):
    """Mathematics is taken out first, so a name that was set in it is lost."""
    parts = re.split(r"(^```.*?^```+$)", page, flags=re.S | re.M)
    for formula in re.findall(r"(?<!\\)\$.*?(?<!\\)\$", "".join(parts[::2])):
        assert "Qq" not in formula
    return as_read(MarkdownIt().enable("table").render(page))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("format", "read"), [("text", str), ("markdown", markdown_as_read), ("html", as_read)]
)
def test_names_are_shown_as_they_were_typed(format, read, kind, monkeypatch):
    monkeypatch.setenv("COLUMNS", "400")
    counts = []
    for line, page in pages_in(format, MARKUP[kind]).items():
        # A chart may shorten a name, and nothing else.
        page = re.sub(r">[^<>]*…</text>", "></text>", page)
        counts.append(assert_names_are_whole(read(page), MARKUP[kind], line))
    assert sum(map(bool, counts)) >= 20


@needs_latex
@pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is not installed.")
@pytest.mark.slow
@pytest.mark.parametrize("kind", MARKUP)
def test_names_reach_the_paper_as_they_were_typed(kind):
    pages = pages_in("latex", MARKUP[kind])
    sheets = [page for name, page in pages.items() if name.endswith(".tex")]
    preamble = sheets[0].partition(r"\begin{document}")[0]
    bodies = [
        re.sub(r".*\\begin{document}|\\end{document}", "", x, flags=re.S) for x in pages.values()
    ]
    compiled(write("all.tex", rf"{preamble}\begin{{document}}{''.join(bodies)}\end{{document}}"))
    printed = subprocess.check_output(["pdftotext", "-raw", "all.pdf", "-"], encoding="utf-8")
    shown = "Qq" + MARKUP[kind].replace("\x1b", r"\x1b") + "Zz"
    in_source = "".join(bodies).replace(r"\allowbreak{}", "").count("Qq")
    assert "".join(printed.split()).count(shown) == in_source > 300


def test_a_name_within_a_formula_is_text():
    line = f"shap {write('t.csv', TWO_NAMES)} --id 1 --depth 2"
    assert r"\text{rate\_\%}" in output(f"{line} --format latex")
    assert "(rate_%)" in as_read(MarkdownIt().render(output(f"{line} --format markdown")))


@pytest.mark.parametrize("kind", MARKUP)
def test_moodle_finds_only_our_blanks_and_shows_names_as_typed(kind):
    command_lines(MARKUP[kind])
    write("p.yaml", "data: n.tsv\nask: [base, root.split]")
    output("worksheet p.yaml -o hw --format moodle")
    question = ElementTree.parse("hw/teacher/moodle.xml").find("question[@type='cloze']")
    sheet = question.findtext("questiontext/text")
    blank = r"\{\d*:(\w+):(.*?)\}"
    assert sheet.count("{") == sheet.count("}") == 2
    (_, _), (type, choices) = re.findall(blank, sheet)
    assert type == "MULTICHOICE"
    # The importer cuts at ~ and at a # that starts no entity. It decodes once, to HTML.
    choices = [html.unescape(x) for x in re.split("~|(?<!&amp;)#", choices)]
    assert len(choices) == 9  # seven thresholds, the category and none
    for part in (
        re.sub(blank, "", sheet),
        " ".join(choices),
        question.findtext("generalfeedback/text"),
    ):
        assert assert_names_are_whole(as_read(part), MARKUP[kind], "Moodle")


def our_symbols():
    """Every character beyond ASCII in a string of the code that writes pages, or in an example."""
    package = REPOSITORY / "gbexplain"
    # These list what a user may type, or what a format can take.
    others = ["readers/", "render/", "grading/typed_", "headings.py", "problem/numbers.py"]
    text = "".join(path.read_text(encoding="utf-8") for path in package.glob("datasets/*"))
    for path in package.rglob("*.py"):
        if not any(name in path.as_posix() for name in others):
            nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
            docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
            constants = {node for node in nodes if isinstance(node, ast.Constant)} - docstrings
            text += "".join(node.value for node in constants if isinstance(node.value, str))
    return sorted(c for c in set(text) if c.isprintable() and not c.isascii())


def test_every_symbol_of_ours_has_a_spelling_in_ascii():
    assert {"λ", "Δ", "ŷ"} <= set(our_symbols())
    assert [c for c in our_symbols() if "\\" in spell(c, "ascii")] == []


@needs_latex
def test_every_symbol_of_ours_can_be_set_in_latex():
    letters = [("", Symbol(c, c)) for c in our_symbols() if c.isalpha()]
    document = Document("Symbols", [Paragraph(" ".join(our_symbols())), Equations(letters)])
    source = "".join(latex.render(document))
    assert "U+" not in source
    assert "invalid in math mode" not in compiled(write("symbols.tex", source))
