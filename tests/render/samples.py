"""Documents that strain a page, and measurements that any browser can take of one."""

from pathlib import Path

from gbexplain import document as doc
from gbexplain.expression import Numeral, Symbol, equal, total
from gbexplain.render import html

RUNS = [f"min-child-weight = {10 * i}" for i in range(12)]
LONG_TITLE = "Sale price of the house and its garden, in US dollars"

# The text of each table cell, formula, node and label that is cut off or off the page.
OUT_OF_VIEW = """() => {
    const selector = "th, td, math, .node, svg text";
    const isOut = (element) => {
        const box = element.getBoundingClientRect();
        const frame = element.closest("svg, .layout, dd, body").getBoundingClientRect();
        const right = Math.min(frame.right, document.documentElement.clientWidth);
        const isOutAcross = box.left < frame.left - 1 || box.right > right + 1;
        const isOutDown = box.top < frame.top - 1 || box.bottom > frame.bottom + 1;
        return box.width > 0 && (isOutAcross || (element.matches("text") && isOutDown));
    };
    return [...document.querySelectorAll(selector)].filter(isOut).map((each) => each.textContent);
}"""

# In pixels, as it is drawn.
SMALLEST_TYPE = """() => Math.min(
    ...[...document.querySelectorAll("td, .node small, .tree text")]
        .filter((element) => element.getBoundingClientRect().width)
        .map((each) => parseFloat(getComputedStyle(each).fontSize) * (each.getScreenCTM?.().a ?? 1))
)"""


def page_of(*blocks):
    path = Path("page.html")
    path.write_text("".join(html.render(doc.Document("Sample", blocks))), encoding="utf-8")
    return path


def wide_table(n_rows=4, **options):
    """No two of its numbers are alike."""
    headers = ["Row", *(f"measurement_{i}" for i in range(13)), "Answer"]
    rows = [[f"row {i}", *(f"−{i + 1}{j:02}88.8888" for j in range(14))] for i in range(n_rows)]
    return doc.Table(headers, rows, "l" + "r" * 14, frozenset([0]), **options)


def full_tree(depth, path="", edge=""):
    if not depth:
        return doc.Branch(f"leaf {path}", ["w = −0.7619", "n = 140"], edge)
    below = [full_tree(depth - 1, path + "L", "yes"), full_tree(depth - 1, path + "R", "no")]
    return doc.Branch(f"length_{path or 'root'} < 42.35", ["gain 272.1442", "n = 344"], edge, below)


def crowded_chart():
    x = [200_000, 500_000, 900_000]
    lines = [
        doc.Series(name, x, [-200_000, 9_000 * i, 260_000], "cycle") for i, name in enumerate(RUNS)
    ]
    return doc.Chart("Twelve runs.", [doc.Panel(LONG_TITLE, LONG_TITLE, lines)])


def long_mean():
    prices = total([Numeral(str(200_000 + i)) for i in range(12)])
    return doc.Equations([("Mean", equal(Symbol("F", "0"), prices / Numeral("12")))])


def straining_page():
    long_name = doc.Table(["W" * 70, "Gain"], [["長い名前" * 12, "61.25"]], "lr")
    trees = map(full_tree, (1, 2, 3, 4, 6))
    return page_of(long_mean(), wide_table(), long_name, crowded_chart(), *trees)
