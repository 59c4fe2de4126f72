"""Splits as students write them: in words, in a sentence, or with a remark beside them.

A text is cut into a condition and a remark. It is read only if the whole of the condition has a
known form, and nothing in the remark could make it another split. Anything else is for a person.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from gbexplain.grading.typed_answers import readings
from gbexplain.problem import Column, InputError, Split
from gbexplain.problem.errors import find
from gbexplain.problem.numbers import typed_number, written
from gbexplain.problem.splits import parse_split

_LONGEST = 300
_NUMBER = r"[-+−]?\d+(?:[.,]\d+)?"
_IN_WORDS = {
    r"(?:less|smaller|lower) than or equals?(?: to)?|at most|up to|no more than|< =|⩽|≦": "<=",
    r"(?:greater|more|larger|higher) than or equals?(?: to)?|at least|> =|⩾|≧": ">=",
    r"(?:less|smaller|lower) than|below|under|＜": "<",
    r"(?:greater|more|larger|bigger|higher) than|above|over|＞": ">",
    r"not equal to|(?<=is )not": "!=",
    r"equals|equal to": "=",
}
_OPENING = re.compile(
    r"(?:(?:the|best|first|root|split|stump|cut|threshold|is|if|where|when|on|at|by|i|we|choose"
    r"|left)\b[ :]*=? *)+",
    re.I,
)
_REMARK_STARTS = re.compile(r" *[(\[,;:?]| +|→|\.$")
_MISSING_GOES = re.compile(
    r"[,;( ]+(?:missing|nan|na)(?: values?)?(?: goe?s?)?(?: to the| ->| →|:)? (left|right)\)?", re.I
)
_SCORE = re.compile(
    r"\b(?:gain|sse|mse|error|gini|entropy|impurity|score|similarity|ε)(?: of| is)? *[=:≈]? *"
    rf"{_NUMBER}(?:/\d+|%)?",
    re.I,
)
_PREDICTS = r"(?: predict| vote)? *(?:\w+ *= *)?[-+−]?"
_OUTPUTS = re.compile(
    rf"(?:then|->|→|=>|\?|predict|vote){_PREDICTS}"
    rf"(?:[\w.]+[,; ]+(?:else|otherwise|:){_PREDICTS}[\w.]+|[01]\b)",
    re.I,
)
_BETWEEN = rf"(?:between|midpoint of) ({_NUMBER}) and ({_NUMBER})"
# What a remark may not hold: a hedge, a denial, another condition, or more of the threshold.
_DOUBT = re.compile(
    r"[<>=≤≥≠]|(?<![^\W\d])\d|\b(?:or|and|not|maybe|perhaps|but|except|instead|wrong|missing|nan"
    r"|k|hundred|thousand|million|half|plus|minus|times|above|below|over|under|inclusive)\b",
    re.I,
)
_LEAF = re.compile(
    r"(?:it is |it's )?(?:a )?(?:none|leaf(?: node)?|no split|pruned|do(?: not|n't) split)"
    r"(\.| *[(,;:].*)?",
    re.I,
)


def says_leaf(text: str) -> bool:
    """
    >>> says_leaf("no"), says_leaf("No split (pure node)"), says_leaf("none, or x < 2")
    (True, True, False)
    """
    found = _LEAF.fullmatch(text)
    return text.lower() == "no" or bool(found and not _DOUBT.search(found[1] or ""))


def read_split(text: str, features: Sequence[Column], by_value: bool = False) -> Split:
    """An error says why it is no split as it stands."""
    try:
        return parse_split(text, features, "", by_value)
    except InputError:
        if typed_number(text) is not None:  # it fills in the sheet's form, NAME < NUMBER
            text = f"< {text}"
        meanings = set(_meanings(" ".join(text.split()), features, by_value))
        if len(meanings) == 1:
            return meanings.pop()
        if meanings:
            raise InputError(": it may mean more than one split.") from None
        raise


def _meanings(text: str, features: Sequence[Column], by_value: bool) -> Iterator[Split]:
    """Those of the longest condition that leaves a harmless remark."""
    ways = {way.lower() for way in _MISSING_GOES.findall(text)}
    if len(text) > _LONGEST or len(ways) > 1:
        return
    ending = "".join(f", missing {way}" for way in ways)
    text = _MISSING_GOES.sub("", text).strip("`*")
    cuts = [len(text), *reversed([found.start() for found in _REMARK_STARTS.finditer(text)])]
    for cut in cuts:
        found = []
        # A feature may itself be called "Cut" or "Best", so the opening words may be its name.
        opening = _OPENING.match(text[:cut])
        starts = [
            0,
            *(word.end() for word in re.finditer(r"[ :=]+", opening[0] if opening else "")),
        ]
        for start in starts:
            for condition in _conditions(text[start:cut], features):
                with suppress(InputError):
                    found.append(parse_split(condition + ending, features, "", by_value))
        if found and all(_is_harmless(text[cut:], split, features) for split in found):
            yield from found
            return


def _conditions(text: str, features: Sequence[Column]) -> Iterator[str]:
    """What a text with no remark may mean, each as `parse_split` reads it."""
    text = text[1:-1] if text.startswith("(") and text.endswith(")") else text
    yield text
    for feature in features:
        named = re.search(rf"(?<!\w)['\"]?{re.escape(feature.name)}['\"]?(?![^\W\d])", text, re.I)
        if named is None:
            yield from _about(feature, text, is_named=False)
        elif named.start() == 0:
            yield from _about(feature, text[named.end() :].strip(), is_named=True)
        elif named.end() == len(text):  # "950 > Size", or "950 on Size"
            before = text[: named.start()].strip()
            if turned := re.fullmatch(r"(.+?) *([<>≤≥]=?)", before):
                sign = turned[2].translate(str.maketrans("<>≤≥", "><≥≤"))
                yield from _about(feature, f"{sign} {turned[1]}", is_named=True)
            elif before.endswith((" on", " for", " of")):
                yield from _about(feature, before.rpartition(" ")[0], is_named=True)


def _about(feature: Column, text: str, is_named: bool) -> Iterator[str]:
    """The conditions on one feature that the words beside its name may mean."""
    name = feature.name
    if feature.levels and text.lower() not in ("yes", "no") and not is_named:
        yield from [f"{name} = {text}"] if find(text, feature.levels) is not None else []
    for words, sign in _IN_WORDS.items():
        text = re.sub(rf"(?<!\w)(?:{words})(?![^\W\d])", sign, text, count=1, flags=re.I)
    text = re.sub(r"^is (?=[<>!=])|^(?:[:,] *|(?:at|split at|threshold) )+", "", text, flags=re.I)
    if feature.levels:
        if is_named and text:
            yield f"{name} {text}" if text[0] in "!=" else f"{name} = {text}"
        elif is_named:  # a name is enough for two values, or where each value has a branch
            yield f"{name} = {feature.levels[0]}" if len(feature.levels) == 2 else name
        return
    values = feature.values
    if gap := re.fullmatch(_BETWEEN, text, re.I):
        low, high = sorted(typed_number(end) or 0.0 for end in gap.groups())
        if low in values and high in values and not ((low < values) & (values < high)).any():
            yield f"{name} < {written((low + high) / 2)}"
        return
    sign, rest = re.split(r"(?![<>≤≥=])", text, maxsplit=1)
    threshold = _threshold(rest.strip())
    if threshold is None:
        return
    divides = (values < threshold).any() and (values >= threshold).any()
    if sign.strip("=") and (is_named or divides):
        yield f"{name} {sign} {written(threshold)}"
    elif divides and not (sign and threshold in values):  # "x = 3" may pick out rows, and not cut
        yield f"{name} < {written(threshold)}"
        if threshold in values:  # nothing says which way that row goes
            yield f"{name} <= {written(threshold)}"


def _threshold(text: str) -> float | None:
    """A number, or a midpoint left as arithmetic."""
    if re.fullmatch(r"\([\d. ]+\+[\d. ]+\) */ *2", text):
        return next((each.value for each in readings(text)), None)
    return typed_number(text.lstrip("$€£"))


def _is_harmless(remark: str, split: Split, features: Sequence[Column]) -> bool:
    """Whether it only gives a unit, a reason, the split's score, or what its sides predict."""
    gap = re.search(_BETWEEN, remark, re.I)
    ends = [typed_number(end) or 0.0 for end in gap.groups()] if gap else []
    if gap and split.threshold is not None and min(ends) < split.threshold < max(ends):
        remark = remark.replace(gap[0], "")
    remark = _OUTPUTS.sub("", _SCORE.sub("", remark))
    others = [feature.name for i, feature in enumerate(features) if i != split.feature]
    levels = features[split.feature].levels if split.categories else None
    names = [*others, *(levels or ())]
    is_named = any(re.search(rf"(?<!\w){re.escape(x)}(?!\w)", remark, re.I) for x in names)
    return not is_named and not _DOUBT.search(remark)
