"""A document on a terminal, or as plain text. No number is ever cut short or wrapped."""

import io
import os
from collections.abc import Iterator
from typing import IO, assert_never

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.padding import Padding
from rich.table import Table as RichTable
from rich.text import Text as RichText

from gbexplain import document as doc
from gbexplain.render.columns import column_groups, column_widths, column_words
from gbexplain.render.formula import TEXT, break_formula
from gbexplain.render.safe_text import visible
from gbexplain.render.text import GLUE, as_plain, branch_details, branch_title, glued, outline

PIPED_WIDTH = 80
_PROSE_WIDTH = 100
_TONES = {"plain": "", "aside": "dim", "verdict": "bold", "warning": "yellow"}
_RULE = box.Box("    \n    \n ── \n    \n    \n    \n    \n    \n")
_ASCII_RULE = box.Box("    \n    \n -- \n    \n    \n    \n    \n    \n", ascii=True)
_SPELLED = {
    **dict(zip("₀₁₂₃₄₅₆₇₈₉−–×·≈─═│├└█…", "0123456789--*-~-=||`#~", strict=True)),
    **{"λ": "lambda", "η": "eta", "γ": "gamma", "α": "alpha", "δ": "delta", "ε": "epsilon"},
    "ρ": "rho",
    **{"φ": "phi", "μ": "mu", "Δ": "Delta", "Σ": "sum ", "Π": "product ", "ŷ": "y_hat"},
    **{"²": "^2", "½": "1/2", "≤": "<=", "≥": ">=", "≠": "!=", "←": "<-", "→": "->", "∂": "d"},
    **{"…": "...", "±": "+/-", "“": '"', "”": '"', "‘": "'", "’": "'", "—": "--", GLUE: " "},
}


def spell(text: str, encoding: str) -> str:
    """Text that a stream in this encoding can take.

    >>> spell("λ = −1 é", "ascii"), spell("λ = −1 é", "cp1252")
    ('lambda = -1 \\\\xe9', 'lambda = -1 é')
    """
    if text.isascii() or encoding.lower().startswith("utf"):
        return text
    return "".join(
        c if c.encode(encoding, "ignore") else _SPELLED.get(c) or ascii(c)[1:-1] for c in text
    )


def wrap(words: list[str], width: int) -> list[str]:
    """Break only between words, so a word that is too long runs over."""
    lines = [""]
    for word in words:
        if lines[-1] and cell_len(lines[-1]) + 1 + cell_len(word) > width:
            lines.append(word)
        else:
            lines[-1] = f"{lines[-1]} {word}" if lines[-1] else word
    return [line.replace(GLUE, " ") for line in lines]


def _words(text: doc.Text) -> list[str]:
    """Short formulas and commands stay whole, as does `a = b` in a sentence."""
    if isinstance(text, doc.Blank):
        return ["_" * 10]
    joined = glued(text)
    for sign in ("=", "<", "<="):
        joined = joined.replace(f" {sign} ", f"{GLUE}{sign}{GLUE}")
    return joined.split(" ")


class Terminal:
    def __init__(self, width: int = PIPED_WIDTH, colour: bool = False, encoding: str = "utf-8"):
        self.width, self.encoding = width, encoding
        self.console = Console(
            file=io.StringIO(),
            width=100_000,  # lines are fitted here, before Rich can crop them
            force_terminal=colour,
            color_system="standard" if colour else None,
            force_jupyter=False,
            legacy_windows=False,
            markup=False,
            emoji=False,
            highlight=False,
        )

    @classmethod
    def of(cls, stream: IO[str]) -> "Terminal":
        """Piped text is 80 columns wide unless COLUMNS says otherwise."""
        console, columns = Console(file=stream, force_jupyter=False), os.environ.get("COLUMNS", "")
        piped = int(columns) if columns.isdecimal() else PIPED_WIDTH
        width = console.width if stream.isatty() else piped
        colour = console.is_terminal and not (
            console.no_color or console.is_dumb_terminal or console.legacy_windows
        )
        return cls(max(width, 30), colour, console.encoding)

    def pieces(self, document: doc.Document) -> Iterator[tuple[doc.Block | None, str]]:
        """Each block with its text, so that a caller can pause between them."""
        yield None, self._title(document.title)
        for block in document.blocks:
            if text := self.block(block):
                yield block, "\n" + text

    def _title(self, text: str) -> str:
        lines = self._wrapped(text, self.width)
        return self._styled([*lines, self._spell("═") * max(map(cell_len, lines))], "bold")

    def _spell(self, text: str) -> str:
        return spell(text, self.encoding)

    def _wrapped(self, text: doc.Text, width: int) -> list[str]:
        words = [self._spell(word) for word in _words(text)]
        loosened = (word.split(GLUE) if cell_len(word) > width else [word] for word in words)
        return wrap([part for parts in loosened for part in parts], width)

    def _print(self, renderable: RichText | Padding) -> str:
        with self.console.capture() as captured:
            self.console.print(renderable)
        return "".join(line.rstrip() + "\n" for line in captured.get().splitlines())

    def _styled(self, lines: list[str], style: str = "") -> str:
        text = self._spell("\n".join(line.rstrip() for line in lines))
        return (
            self._print(RichText(text, style))
            if style and self.console.is_terminal
            else text + "\n"
        )

    def block(self, block: doc.Block) -> str:
        match block:
            case doc.NewPage(title):
                return "\f\n" + self._title(title)
            case doc.Heading(text, 1):
                lines = self._wrapped(text, self.width)
                rule = self._spell("─") * min(self.width, _PROSE_WIDTH)
                return "\n" + self._styled([*lines, rule], "bold cyan")
            case doc.Heading(text):
                return self._styled(self._wrapped(text, self.width), "bold underline")
            case doc.Paragraph(text, tone):
                return self._styled(
                    self._wrapped(text, min(self.width, _PROSE_WIDTH)), _TONES[tone]
                )
            case doc.Equations():
                return self._styled(list(self._equations(block)))
            case doc.Cases():
                return self._styled(list(self._cases(block)))
            case doc.Table():
                return "\n".join(self._tables(block))
            case doc.Branch():
                return "".join(self._tree(block))
            case doc.Listing(code):
                return self._styled([f"  {visible(line)}" for line in code.splitlines()], "green")
            case doc.Chart() | doc.Derivations() | doc.Quiz():
                return ""
            case _:
                assert_never(block)

    def _equations(self, block: doc.Equations) -> Iterator[str]:
        labels = [self._spell(as_plain(label)) for label, _ in block.lines]
        formulas = [self._spell(TEXT.write(formula)) for _, formula in block.lines]
        label_width, longest = max(map(cell_len, labels)), max(map(len, formulas))
        beside = label_width <= 12 or label_width + 5 + min(longest, 50) <= self.width
        indent = 2
        if label_width:
            indent += label_width + 3 if beside else 2
        for label, whole, (_, formula) in zip(labels, formulas, block.lines, strict=True):
            if label and not beside:
                yield from (f"  {line}" for line in self._wrapped(label, self.width - 2))
            lead = f"  {label if beside else ''}"
            hang = min(whole.find("="), 12) if "=" in whole else 2
            fits = indent + len(whole) <= self.width
            lines = [whole] if fits else break_formula(formula, self.width - indent - hang)
            for i, line in enumerate(map(self._spell, lines)):
                start = " " * (indent + hang) if i else lead + " " * (indent - cell_len(lead))
                first, *rest = wrap(line.split(" "), self.width - indent - (0 if fits else hang))
                yield start + first
                yield from (" " * (indent + hang) + part for part in rest)

    def _cases(self, block: doc.Cases) -> Iterator[str]:
        lead = self._spell(f"  {TEXT.write(block.name)} = ")
        width = max(len(TEXT.write(value)) for value, _ in block.cases)
        for value, condition in block.cases:
            start = f"{lead}{TEXT.write(value):>{width}}   "
            for line in self._wrapped(condition, self.width - len(start)):
                yield start + line
                start = " " * len(start)
            lead = " " * len(lead)

    def _tree(self, root: doc.Branch) -> Iterator[str]:
        for lead, under, branch in outline(root):
            title, style = branch_title(branch), "dim" if branch.muted else ""
            line = self._spell(f"  {lead}{title}   {branch_details(branch)}".rstrip())
            if cell_len(line) <= self.width:
                yield self._styled([line], style)
            else:
                room = max(self.width - len(under) - 2, 20)
                first, *rest = self._wrapped(title, room) + self._wrapped(
                    branch_details(branch), room
                )
                yield self._styled(
                    [f"  {lead}{first}", *(f"  {under}{line}" for line in rest if line)], style
                )

    def _tables(self, table: doc.Table) -> Iterator[str]:
        columns = column_words(table, lambda cell: list(map(self._spell, _words(cell))))
        widths = column_widths(columns, self.width - 2 * len(columns))
        stress = "bold red" if table.is_alarm else "bold green"
        # Columns close up before the table is cut into parts.
        gap = 1 if sum(widths) + len(widths) < self.width < sum(widths) + 2 * len(widths) else 2
        for group in column_groups(widths, table, self.width - 2, gap):
            part = RichTable(
                box=_RULE if self._spell("─") == "─" else _ASCII_RULE,
                padding=(0, gap - 1, 0, 0),
                show_edge=False,
                pad_edge=False,
                header_style="bold",
            )
            cells = [
                [RichText("\n".join(wrap(words, widths[i]))) for words in columns[i]] for i in group
            ]
            for i, (header, *_) in zip(group, cells, strict=True):
                part.add_column(
                    header, justify="right" if table.align[i] == "r" else "left", width=widths[i]
                )
            for number, row in enumerate(zip(*(column[1:] for column in cells), strict=True)):
                part.add_row(*row, style=stress if number in table.marked else "")
            yield self._print(Padding(part, (0, 0, 0, 2), expand=False))
