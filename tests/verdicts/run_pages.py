"""Reading a rendered page: its sections, sentences and tables."""

import html
import io
import re
import shlex
from contextlib import redirect_stdout

import pytest

from tests.shell import output, write

_NUMBER = r"≈? ?(−?[\d,]*\d(?:\.\d+)?(?:e[−+]?\d+)?)"
_PROOF = re.compile(r" \(\$[^$]*\$\)")  # the subtraction behind a lead


def _plain(markdown):
    return _PROOF.sub("", re.sub(r"\\(?=[^a-zA-Z])|\*\*|`", "", html.unescape(markdown)))


def page_of(report, **view):
    with redirect_stdout(io.StringIO()) as out:
        report.show("markdown", digits=6, **view)
    return _plain(out.getvalue())


def command_page(verb, columns, options, more=""):
    rows = [columns, *zip(*columns.values(), strict=True)]
    write("t.csv", "\n".join(",".join("" if x is None else str(x) for x in row) for row in rows))
    flags = [
        f"--{name.replace('_', '-')} {shlex.quote(str(each))}"
        for name, value in options.items()
        for each in (value if isinstance(value, list) else [value])
    ]
    return _plain(output(f"{verb} t.csv {' '.join(flags)} {more} --digits 6 --format markdown"))


def section(page, heading):
    """What stands under the first heading that matches, down to the next of its level."""
    found = re.search(rf"^(#+) (?:Step \d+\. )?{heading}$", page, re.MULTILINE)
    if not found:
        return None
    return re.split(rf"^#{{1,{len(found[1])}}} ", page[found.end() :], flags=re.MULTILINE)[0]


def tables(text):
    """Each as a list of rows, without its header."""
    blocks = re.findall(r"(?:^\|.*\n)+", text, re.MULTILINE)
    return [
        [[cell.strip() for cell in line[1:-1].split("|")] for line in block.splitlines()[2:]]
        for block in blocks
    ]


def number(text):
    return float(text.strip("≈ ").replace("−", "-").replace(",", ""))


def close(value):
    return pytest.approx(float(value), rel=1e-5, abs=2e-6)


def says(text, sentence, *numbers):
    """Each # in the sentence stands for one of the numbers."""
    found = re.search(_NUMBER.join(map(re.escape, sentence.split("#"))), text)
    assert found, f"{sentence!r} is not in:\n{text}"
    assert list(map(number, found.groups())) == list(map(close, numbers)), found[0]


def listed(names):
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"
