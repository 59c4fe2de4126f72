"""`Math` notation -> LaTeX, which Markdown and MathML are made from too."""

import re

SYMBOLS = {
    **{
        "λ": r"\lambda",
        "η": r"\eta",
        "γ": r"\gamma",
        "α": r"\alpha",
        "δ": r"\delta",
        "Σ": r"\Sigma",
    },
    **{"−": "-", "×": r"\times", "·": r"\cdot", "≈": r"\approx", "±": r"\pm", "∂": r"\partial"},
    **{"≤": r"\le", "≥": r"\ge", "≠": r"\ne", "→": r"\to", "←": r"\leftarrow", "…": r"\ldots"},
    "½": r"\frac{1}{2}",
}
_TOKEN = re.compile(r'"[^"]*"|\d+(?:\.\d+)?(?:e[-+−]?\d+)?|[A-Za-z]+|\s+|.')


def to_latex(formula: str) -> str:
    r"""
    >>> print(to_latex("w_L = −(−58) / (3 + 1)"))
    w_{L} = - \frac{{({-58})}}{3 + 1}
    >>> print(to_latex("S = G² / (H + λ)"))
    S = \frac{G^{2}}{H + \lambda}
    """
    return _sequence(_TOKEN.findall(formula)[::-1])


def _sequence(tokens: list[str]) -> str:
    """Up to a closing bracket. `tokens` is reversed, and is used up from its end."""
    atoms: list[tuple[str, str]] = []  # as written, and without its outer brackets
    while _skip_space(tokens) and tokens[-1] != ")":
        if tokens[-1] == "/" and atoms:
            tokens.pop()
            written, bare = atoms.pop()
            # After a minus sign, a negative numerator keeps its brackets: −(−58) is the point.
            is_negative = bare.lstrip("{").startswith("-")
            top = written if atoms and atoms[-1][0] == "-" and is_negative else bare
            _skip_space(tokens)
            atoms.append((rf"\frac{{{top}}}{{{_atom(tokens)[1]}}}",) * 2)
        else:
            atoms.append(_atom(tokens))
    # In braces, a minus sign that has nothing to subtract from is set close to its number.
    joined = " ".join(written for written, _ in atoms)
    return re.sub(r"(^|= |, |\\approx )- ([\d.]+)(?![\d.^])", r"\1{-\2}", joined)


def _skip_space(tokens: list[str]) -> bool:
    while tokens and tokens[-1].isspace():
        tokens.pop()
    return bool(tokens)


def _simple(tokens: list[str]) -> tuple[str, str]:
    token = tokens.pop()
    if token == "(":
        inner = _sequence(tokens)
        tokens.pop()
        return rf"\left({inner}\right)" if r"\frac" in inner else f"{{({inner})}}", inner
    if token[0] == '"':
        token = rf"\text{{{token[1:-1]}}}\ "
    elif token[0].isdigit() and "e" in token:
        digits, power = token.replace("−", "-").split("e")
        token = rf"{{{digits} \times 10^{{{int(power)}}}}}"
    elif token.isascii() and token.isalpha() and len(token) > 1:
        token = r"\ln" if token == "ln" else rf"\mathrm{{{token}}}"
    return (SYMBOLS.get(token, token),) * 2


def _atom(tokens: list[str]) -> tuple[str, str]:
    """A number, a name or a bracket, with the subscripts, powers and arguments that touch it."""
    is_name, is_prefix = tokens[-1][0].isalpha(), tokens[-1] in "Σ∂"
    written, bare = _simple(tokens)
    while tokens and (
        tokens[-1] in ("_", "^", "²")
        or (is_name and tokens[-1] == "(")
        or (is_prefix and tokens[-1][0].isalpha())
    ):
        if tokens[-1] == "²":
            tokens.pop()
            written += "^{2}"
        elif tokens[-1] in ("_", "^"):
            written += f"{tokens.pop()}{{{_simple(tokens)[1]}}}"
        else:
            written += f" {_simple(tokens)[0]}"
        bare = written
    return written, bare
