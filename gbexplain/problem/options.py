"""Every option, declared once for the command line, problem files and Python.

To add one, give it a row here and, if it shapes the model or the page, a field in `settings.py`.
"""

import math
import pkgutil
import re
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from gbexplain.losses import every_loss, every_parameter
from gbexplain.problem import limits
from gbexplain.problem.errors import InputError, listing, nearest, quoted
from gbexplain.problem.numbers import typed_number, written

Options = dict[str, Any]
Parser = Callable[[Any], Any]  # raises ValueError, saying what the value should have been
OptionGroup = Literal["Model", "Data", "View"]


def number(low: float = 0, high: float = limits.LARGEST, ends: bool = True) -> Parser:
    """A number from `low` to `high`; strictly between them unless `ends`."""

    def parse(value: Any) -> float:
        found = typed_number(str(value))
        if found is None or not math.isfinite(found):
            raise ValueError("a finite number, such as 0.5")
        if low < found < high or (ends and found in (low, high)):
            return found
        if abs(found) >= limits.LARGEST and (found > 0 or low < 0) and high == limits.LARGEST:
            raise ValueError(f"{'within' if ends else 'below'} the limit of {limits.LARGEST:g}")
        if high < limits.LARGEST:
            raise ValueError(f"between {written(low)} and {written(high)}")
        raise ValueError(f"{written(low)} or more" if ends else f"more than {written(low)}")

    return parse


def share(value: Any) -> float:
    """More than none of something, and up to all of it."""
    found = typed_number(str(value))
    if found is None or not 0 < found <= 1:
        raise ValueError("more than 0 and at most 1, such as 0.8")
    return found


def whole(low: int, high: int = 10**9) -> Parser:
    def parse(value: Any) -> int:
        found = typed_number(str(value))
        if found is None or not found.is_integer() or found < low:
            raise ValueError(f"a whole number, {low} or more")
        if found > high:
            raise ValueError(f"within the limit of {high:,}")
        return int(found)

    return parse


@dataclass(frozen=True, eq=False)
class OneOf:
    names: tuple[str, ...]
    aliases: Mapping[str, str]

    def __call__(self, value: Any) -> str:
        name = str(value).strip().lower()
        name = self.aliases.get(name, name)
        if name not in self.names:
            raise ValueError(listing(self.names, last="or"))
        return name


def choice(*names: str, **aliases: str) -> Parser:
    return OneOf(names, aliases)


def text(value: Any) -> str:
    if isinstance(value, list | tuple | dict):
        raise ValueError("a single value")
    return written(value) if isinstance(value, float) else str(value)


def texts(value: Any) -> tuple[str, ...]:
    if isinstance(value, str | dict) or not isinstance(value, Iterable):
        return (text(value),)
    return tuple(map(text, value))


def switch(value: Any) -> bool:
    return bool(choice("true", "false", yes="true", no="false")(value) == "true")


def _base(value: Any) -> tuple[float, ...]:
    parts = texts(value)
    if len(parts) == 1 and typed_number(parts[0]) is None:
        parts = tuple(parts[0].split(","))
    return tuple(map(number(-limits.LARGEST), parts))


def _samples(value: Any) -> tuple[tuple[str, ...], ...]:
    """A list of ids for each tree. As text, commas part the ids and semicolons the trees."""
    if isinstance(value, str):
        value = [sample.split(",") for sample in value.strip("; ").split(";")]
    is_list = isinstance(value, Iterable) and not isinstance(value, dict)
    if is_list and all(isinstance(x, Iterable) and not isinstance(x, str | dict) for x in value):
        samples = tuple(tuple(name.strip() for name in texts(sample)) for sample in value)
        if samples and all(sample and all(sample) for sample in samples):
            return samples
    raise ValueError("a list of ids for each tree, such as [[1, 1, 3], [2, 3, 3]] or '1,1,3;2,3,3'")


def _delimiter(value: Any) -> str:
    names = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " ", "pipe": "|"}
    mark = names.get(str(value).lower(), str(value))
    if len(mark) != 1 or mark in '"\r\n':
        raise ValueError("one character, or tab")
    return mark


def _iteration_ranges(value: Any) -> tuple[int, ...]:
    shown: set[int] = set()
    for part in ",".join(texts(value)).split(","):
        span = re.fullmatch(r"\s*([1-9]\d{0,4})\s*(?:-\s*([1-9]\d{0,4})\s*)?", part)
        if span is None or int(span[2] or span[1]) < int(span[1]):
            raise ValueError("iterations such as 2, 2-3 or 1,5-7")
        shown.update(range(int(span[1]), int(span[2] or span[1]) + 1))
    return tuple(sorted(shown))


@dataclass(frozen=True)
class Knob:
    """One of the few options that the playground keeps in view."""

    label: str
    stops: Sequence[float] = ()  # of its slider
    is_a_gain: bool = False  # so that its stops depend on the table


@dataclass(frozen=True)
class Option:
    group: OptionGroup
    spellings: str  # the flag, then its aliases
    parse: Parser
    metavar: str
    help: str
    knob: Knob | None = None

    @property
    def flags(self) -> list[str]:
        return self.spellings.split()

    @property
    def name(self) -> str:
        return key_of(self.flags[0])


def key_of(spelling: str) -> str:
    return spelling.strip().lstrip("-").replace("-", "_").lower()


def _directions(value: Any) -> tuple[str, ...]:
    """Each as NAME=+1 or NAME=-1. Plain directions, as XGBoost takes them, go by position."""
    if isinstance(value, Mapping):
        value = [f"{name}={way}" for name, way in value.items()]
    found = []
    for part in ",".join(texts(value)).replace("−", "-").strip("()[] ,").split(","):
        named = re.fullmatch(r"(?:(.*\S)\s*[=:])?\s*([-+]?1|0)(?:\.0)?", part.strip())
        if named is None:
            raise ValueError("features with +1 or -1, such as Size=+1,Age=-1")
        found.append(f"{named[1] or ''}={int(named[2]):+}".removeprefix("="))
    return tuple(found)


# A method is a folder. Only the one that a run uses is imported.
_IN_METHODS = pkgutil.iter_modules([str(Path(__file__).parents[1] / "methods")])
METHODS = sorted(module.name for module in _IN_METHODS if module.ispkg)
# A loss with no base follows from the method, or from --gradients.
_CHOSEN_LOSSES = [name for name, loss in every_loss().items() if loss.has_base]
PRESETS = ("xgboost", "xgboost-exact", "sklearn", "lightgbm")
CRITERIA = ("gini", "entropy", "gain-ratio", "error")
FORMATS = ("text", "json", "markdown", "latex", "html")

# fmt: off
_TABLE = (
    Option("Model", "--algo", choice(*METHODS, xgboost="xgb", ada="adaboost"),
           "NAME", "tree grows one decision tree; forest averages many; gb fits residuals by "
           "lowest SSE; xgb uses G, H "
           "and gain; adaboost reweighs the rows. Default: xgb.", Knob("Method")),
    Option("Model", "--iterations -n --rounds --n-estimators", whole(1, limits.ITERATIONS), "N",
           "Boosting iterations, or the trees of a forest. Default: 3.",
           Knob("Iterations", (*range(1, 11), 12, 15, 20, 25, 30, 40, 50, 75, 100))),
    Option("Model", "--depth --max-depth", whole(1, limits.DEPTH), "N",
           "Levels of splits in a tree. Default: 1, a stump; for tree and forest, no limit.",
           Knob("Depth", range(1, 9))),
    Option("Model", "--eta --learning-rate", number(ends=False), "X",
           "The learning rate. Default: 0.1 for gb, and otherwise 1.",
           Knob("Learning rate η", (0.01, 0.02, 0.05, *(x / 10 for x in range(1, 11)), 1.5, 2))),
    Option("Model", "--lambda --reg-lambda --lambda-l2", number(), "X",
           "xgb: L2 penalty on leaf weights. Default: 1.",
           Knob("Penalty λ", (0, 0.1, 0.25, 0.5, 1, 1.5, *range(2, 11), 15, 20, 30, 50, 100))),
    Option("Model", "--gamma --min-gain-to-split", number(), "X",
           "xgb: the gain a split needs to survive pruning. Default: 0.",
           Knob("Least gain γ", is_a_gain=True)),
    Option("Model", "--alpha --reg-alpha --lambda-l1", number(), "X",
           "xgb: L1 penalty on leaf weights. Default: 0."),
    Option("Model", "--min-child-weight --min-sum-hessian-in-leaf", number(), "X",
           "xgb: the least H on each side of a split. Default: 0."),
    Option("Model", "--max-delta-step", number(), "X",
           "xgb: the largest size of a leaf's weight. Default: 0, which is no limit."),
    Option("Model", "--monotone --monotone-constraints", _directions, "A=+1,B=-1",
           "xgb: features along which the prediction may only rise, or only fall."),
    Option("Model", "--scale-pos-weight", number(0, 1e12, ends=False), "X",
           "xgb: how many times a row of the positive class counts. Default: 1."),
    Option("Model", "--gain", choice("raw", "paper"), "raw|paper",
           "xgb: compare gamma with the gain, or with half of it as the paper does. Default: raw."),
    Option("Model", "--base --base-score", _base, "X",
           "The starting prediction: a number, a probability, or one probability per class. "
           "Default: the best constant."),
    Option("Model", "--min-leaf --min-data-in-leaf", whole(1), "N",
           "The fewest rows in a leaf. Default: 1."),
    Option("Model", "--max-leaves --num-leaves", whole(2), "N",
           "Grow best first, up to this many leaves. Lifts the default depth."),
    Option("Model", "--loss", choice(*every_loss()), "NAME",
           f"{listing(_CHOSEN_LOSSES, 99, last='or')}. Default: chosen from the target."),
    *(Option("Model", f"--{name.replace('_', '-')}", number(*each.between, ends=False), "X",
             f"{each.help} Default: {each.default}.") for name, each in every_parameter().items()),
    Option("Model", "--stump", choice("error", "gini", "entropy"), "NAME",
           "adaboost: what a split minimises: error, gini or entropy. Default: error."),
    Option("Model", "--vote", choice("half", "full"), "half|full",
           "adaboost: whether alpha has the factor of a half. Default: half, for two classes."),
    Option("Model", "--always-split", switch, "",
           "adaboost: leave out the stump that gives every row one vote, as some courses do."),
    Option("Model", "--criterion", choice(*CRITERIA, gain_ratio="gain-ratio"), "NAME",
           "tree: how classes are scored: gini, entropy, gain-ratio or error. Default: gini. A "
           "number is fitted by SSE.", Knob("Criterion")),
    Option("Model", "--multiway", switch, "",
           "tree: a text feature splits into a branch for each value, as in ID3."),
    Option("Model", "--ccp-alpha", number(), "X",
           "tree: list the weakest links, and prune those whose alpha is at most this."),
    Option("Model", "--max-features", whole(1), "N",
           "forest: how many features each node draws. Default: all, which is bagging.",
           Knob("Features drawn")),
    Option("Model", "--samples", _samples, "IDS",
           "forest: each tree's rows, as in '1,1,3;2,3,3'. Default: drawn from --seed."),
    Option("Model", "--subsample", share, "SHARE",
           "The share of the rows that each tree sees, drawn from --seed. Default: 1."),
    Option("Model", "--colsample --colsample-bytree", share, "SHARE",
           "The share of the features that each tree sees, drawn from --seed. Default: 1."),
    Option("Model", "--max-bin", whole(2, limits.BINS), "N",
           "Search only the edges of this many bins of each feature. Default: every gap."),
    Option("Model", "--min-data-in-bin", whole(1), "N",
           "lightgbm: the fewest rows in a bin. Default: 3."),
    Option("Model", "--min-data-per-group", whole(1), "N",
           "lightgbm: the fewest rows in a group of categories. Default: 100."),
    Option("Model", "--cat-smooth", number(), "X",
           "lightgbm: added to H when categories are sorted. Default: 10."),
    Option("Model", "--cat-l2", number(), "X",
           "lightgbm: added to lambda at a split among many categories. Default: 10."),
    Option("Model", "--force", texts, "SPLIT",
           "Use this split: 'Size<950' at the first root, '2.L:Size<950' at iteration 2's node L. "
           "Repeatable. For AdaBoost, 'none' is the stump with no split."),
    Option("Model", "--no-force", switch, "", "Drop the forced splits of a problem file."),
    Option("Model", "--like", choice(*PRESETS), "NAME",
           "Follow a library's conventions and defaults: xgboost, xgboost-exact, sklearn or "
           "lightgbm."),
    Option("Model", "--xgboost-version", choice("3.2", "3.3", "3.4"), "VERSION",
           "Whose rounding and random draws --like follows: 3.2, 3.3 or 3.4. Default: 3.2."),
    Option("Model", "--model", lambda model: model, "FILE",
           "Explain this saved XGBoost, LightGBM or CatBoost model instead of training one."),
    Option("Model", "--jobs", whole(1, 256), "N",
           "Threads for the split search on large tables. The result is the same. Default: 1."),
    Option("Data", "--target", text, "COLUMN", "The column to predict. Default: the last."),
    Option("Data", "--features", texts, "A,B", "Use only these columns as features."),
    Option("Data", "--ignore", texts, "A,B", "Leave these columns out."),
    Option("Data", "--categorical", texts, "A,B", "Read these columns as text."),
    Option("Data", "--weight", text, "COLUMN", "The column of row weights."),
    Option("Data", "--base-margin", text, "COLUMN",
           "The column that each row's raw score starts from, in place of a base."),
    Option("Data", "--gradients", text, "COLUMN",
           "Grow one tree from the g in this column. No target is needed."),
    Option("Data", "--hessians", text, "COLUMN", "xgb: the h to go with --gradients. Default: 1."),
    Option("Data", "--categories", texts, "NAME=A,B",
           "A feature's categories in the order of their codes, where a saved model does not "
           "name them. Repeatable."),
    Option("Data", "--positive", text, "VALUE", "The class whose probability is predicted."),
    Option("Data", "--missing", texts, "A,B", "More values that mean missing, such as -999."),
    Option("Data", "--holdout", number(0, 1, ends=False), "FRACTION",
           "Keep this share of rows out of training, and show their loss."),
    Option("Data", "--test", lambda table: table, "FILE",
           "Rows that the model has not seen. Their loss is shown by iteration."),
    Option("Data", "--seed", whole(0, 2**32 - 1), "N",
           "Seed for sampling and held-out rows (default: 0), and for worksheet variants "
           "(default: a fresh one)."),
    Option("Data", "--delimiter", _delimiter, "CHAR", "What separates cells. Default: found."),
    Option("Data", "--decimal", choice(".", ",", point=".", dot=".", comma=","), "NAME",
           "The decimal mark: point or comma. Default: found."),
    Option("Data", "--encoding", text, "NAME", "Needed if not UTF-8, UTF-16 or cp1252."),
    Option("Data", "--header", switch, "", "Whether the first row names the columns."),
    Option("Data", "--sheet", text, "NAME", "The sheet of an xlsx file, by name or number."),
    Option("View", "--detail", choice("brief", "normal", "full"), "LEVEL",
           "brief, normal or full (every node of every tree worked out)."),
    Option("View", "--digits", whole(0, 12), "N", "Decimals shown. Default: 2, or 4 for classes."),
    Option("View", "--fractions", switch, "",
           "Compute squared loss, Gini or AdaBoost exactly, and show fractions."),
    Option("View", "--max-rows", whole(1), "N", "The most rows in a table."),
    Option("View", "--max-candidates", whole(1), "N", "The most candidate splits in a table."),
    Option("View", "--all", switch, "", "Leave nothing out."),
    Option("View", "--show", _iteration_ranges, "2-3", "Explain only these iterations."),
    Option("View", "--keys", switch, "", "Print each number's key, for derive and why."),
    Option("View", "--fragment", switch, "", "LaTeX and HTML: the body alone."),
)
# fmt: on

NEGATABLE = ("header", "multiway")  # switches that --no-NAME turns off
READING = ("delimiter", "encoding", "header", "sheet")  # these find the table in a file
REPEATED = ("force", "categories")  # the flag is given once for each value
OPTIONS = {option.name: option for option in _TABLE}
_BY_SPELLING = {key_of(flag): option for option in _TABLE for flag in option.flags}


def flag(name: str) -> str:
    return OPTIONS[name].flags[0]


def find_option(key: str, where: str = "") -> Option:
    if key_of(key) not in _BY_SPELLING:
        hint = nearest(key_of(key), _BY_SPELLING)
        raise InputError(f"{where}there is no setting {quoted(key)}.{hint}")
    return _BY_SPELLING[key_of(key)]


def parse_value(parse: Parser, value: Any, label: str) -> Any:
    try:
        return parse(value)
    except ValueError as wanted:
        raise InputError(f"{label} must be {wanted}, not {quoted(value)}.") from None


def parse_options(raw: Mapping[str, Any], where: Callable[[str], str] | None = None) -> Options:
    """Check and convert options. `where` gives the place in a file of each key. None is unset."""
    options: Options = {}
    for key, value in raw.items():
        place = f"{where(key)}: " if where else ""
        option = find_option(key, place)
        label = f"{place}{key}" if where else option.flags[0]
        if value is None:
            continue
        if option.name in options:
            raise InputError(f"{label} is given twice, under two names.")
        options[option.name] = parse_value(option.parse, value, label)
    return options


def as_typed(name: str, value: Any) -> list[str]:
    """An option's value as text that `parse_options` reads: one for each use of its flag."""
    if isinstance(value, bool):
        return [str(value).lower()]
    if name == "samples":
        return [";".join(map(",".join, value))]
    return list(value) if name in REPEATED else [",".join(texts(value))]


def as_flags(options: Options) -> list[str]:
    """The words that give these options on a command line, quoted for a shell."""
    words = []
    for name, value in options.items():
        if name in NEGATABLE and not value:
            words.append(f"--no-{name}")
        elif isinstance(value, bool):
            words += [flag(name)] if value else []
        else:
            words += [word for typed in as_typed(name, value) for word in (flag(name), typed)]
    return [shlex.quote(word) for word in words]
