"""Which column is the target, which are features, and which only label the rows."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np

from gbexplain.problem import Column, Dataset, InputError, limits
from gbexplain.problem.dataset import Array, distinct
from gbexplain.problem.errors import counted, find, listing, quoted, require
from gbexplain.problem.method import Method
from gbexplain.problem.options import Options, flag
from gbexplain.readers.cells import DATES, MISSING, ColumnReader, is_missing
from gbexplain.readers.table import Table
from gbexplain.readers.target import read_target
from gbexplain.readers.text_cells import TextCells

IDENTIFIER, UNLISTED = "an identifier", "not among the features named"
_LONGEST_LABEL = 20  # characters
_ID_NAME = re.compile(
    r"(?i:(.*[_ .-])?(id|uuid)|id[_ .].*|idx|index"
    r"|(s\.? ?|sr\.? ?|sl\.? ?|row[_ ]?)no\.?|no\.|nr\.?|#"
    r"|row([_ ]?(names?|num|number))?|unnamed: \d+(\.\d+)?|\.\.\.1)|.*[a-z](Id|ID)|No"
)
_NUMBER_AND_LETTERS = re.compile(r"[-+$€£]?\d[\d.,]* ?(?!st|nd|rd|th)[^\W\d]{1,4}\d?")


def split_names(words: Sequence[str], names: Sequence[str], where: str) -> list[int]:
    """The columns named by `A,B`, where a name may itself hold a comma."""
    parts = [
        p for word in words for p in ([word] if find(word, names) is not None else word.split(","))
    ]
    return [require(part.strip(), names, "column", where) for part in parts if part.strip()]


class Roles:
    def __init__(
        self, table: Table, options: Options, notices: list[str], like: Sequence[Column] = ()
    ):
        """`like` has a saved model's features, already read in its own way."""
        self.like = {feature.name: feature for feature in like}
        self.table, self.options, self.notices = table, options, notices
        self.reader = ColumnReader(table, options)
        self.names = [name or f"column {i + 1}" for i, name in enumerate(table.names)]
        self.left_out: dict[int, str] = dict.fromkeys(self._named("ignore"), "--ignore")
        self.as_text = self._named("categorical")
        self.wanted = self._named("features")
        self.weight = next(iter(self._named("weight")), None)
        self.offset = next(iter(self._named("base_margin")), None)
        self.gradients = next(iter(self._named("gradients")), None)
        self.hessians = next(iter(self._named("hessians")), None)
        self.extras = [self.weight, self.offset, self.hessians]  # neither target nor feature
        self.identifiers = [i for i in range(len(self.names)) if self._is_identifier(i)]

    def _named(self, option: str) -> list[int]:
        words, where = self.options.get(option, ()), f"{self.table.where}, {flag(option)}"
        if isinstance(words, str):
            return [require(words, self.names, "column", where)]
        return split_names(words, self.names, where)

    def _is_identifier(self, index: int) -> bool:
        name, cells = self.table.names[index], self.table.columns[index]
        if name:
            return not self.table.curated and bool(_ID_NAME.fullmatch(name))
        return index == 0 and len(set(cells)) == len(cells)

    def spare_columns(self) -> list[int]:
        """The columns that could be the target."""
        taken = {*self.left_out, *self.identifiers, *self.wanted, *self.extras}
        return [i for i in range(len(self.names)) if i not in taken]

    def _target(self) -> int:
        spare = [i for i in self.spare_columns() if not all(map(is_missing, self.table.columns[i]))]
        target = next(iter(self._named("target") or spare[-1:]), None)
        if self.gradients is not None:  # they stand in for the target
            self.left_out |= dict.fromkeys(self._named("target"), "not needed with --gradients")
            target = self.gradients
        if target is None:
            raise InputError(
                f"{self.table.where}: no column is left to be the target. Give --target."
            )
        if target in self.wanted or target in self.extras:
            raise InputError(
                f"{quoted(self.names[target])} is the target, so it cannot also be an input."
            )
        self.left_out.pop(target, None)
        return target

    def column(self, index: int) -> Column:
        name = self.names[index]
        return self.like.get(name) or self.reader.read(index, name, index in self.as_text)

    def dataset(self, method: Method) -> tuple[Dataset, str]:
        """The dataset, and the loss that goes with its target."""
        if not self.like:
            limits.check_count(len(self.names), limits.COLUMNS, "columns", self.table.where)
        target_index = self._target()
        target = self.column(target_index)
        others = [i for i in range(len(self.names)) if i not in (target_index, *self.extras)]
        features = self._features(others)
        weights = None if self.weight is None else self._weights(self.weight)
        label_index, labels = self._labels(others)
        kept = self._usable_rows(target, weights, list(features.values()), labels)
        offset = self._in_every_row(self.offset, kept, "a base margin", -1e12)
        hessians = self._in_every_row(self.hessians, kept, "a hessian", 0)
        self._in_every_row(self.gradients, np.ones_like(kept), "a gradient", -1e12)
        is_chosen = self.options.keys() & {"target", "features", "ignore"} or self.table.curated
        if self.gradients is not None and len(features) > 1 and not is_chosen:
            self.notices.append(
                "With --gradients there is no target, so the features are "
                f"{listing(x.name for x in features.values())}. --ignore leaves a column out."
            )
        if not kept.all():
            rows = np.flatnonzero(kept)
            features = {
                i: _without_unused_levels(column.take(rows)) for i, column in features.items()
            }
            target, labels = _without_unused_levels(target.take(rows)), labels[rows]
            weights = weights.take(rows) if weights else None
        for column in (*features.values(), target):
            self._warn_of_lookalikes(column)
        if len(features) > 1 and not (self.wanted or self.table.curated):
            self.notices += [
                f"{column.name} counts the rows, as an identifier would. "
                f"It is used as a feature; --ignore {quoted(column.name)} leaves it out."
                for column in features.values()
                if _counts_rows(column)
            ]
        if not self.like:  # a saved model's table must stay as it was in training
            self.notices += self.reader.doubts([*features.values(), target])
        loss, y, classes = read_target(target, method, self.options, self.table.where, self.notices)
        return Dataset(
            tuple(features.values()),
            target,
            y,
            labels,
            classes,
            weights,
            None if label_index is None or self.table.curated else self.names[label_index],
            tuple(
                (self.names[i], why) for i, why in sorted(self.left_out.items()) if i != label_index
            ),
            offset=offset,
            hessians=hessians,
        ), loss

    def _features(self, others: list[int]) -> dict[int, Column]:
        features = {}
        for i in self.wanted or others:
            if i in self.left_out:
                continue
            if not self.wanted and i in self.identifiers:
                self.left_out[i] = IDENTIFIER
                continue
            column = self.column(i)
            asked = self.wanted or i in self.as_text or self.table.curated
            if not asked and (reason := _useless(column, len(others) - len(self.identifiers) > 1)):
                self.left_out[i] = reason
            else:
                limits.check_count(
                    len(column.levels or ()), limits.TEXT_VALUES, "text values", column.name
                )
                features[i] = column
        self.left_out |= {
            i: UNLISTED for i in others if i not in features and i not in self.left_out
        }
        if not features:
            reasons = "".join(
                f" {self.names[i]} is left out: {why}." for i, why in self.left_out.items()
            )
            advice = (
                " Name some with --features."
                if others
                else " If it has more, give its --delimiter."
            )
            raise InputError(
                f"{self.table.where} has no column to use as a feature.{reasons}{advice}"
            )
        return features

    def _labels(self, others: list[int]) -> tuple[int | None, Array]:
        """The first identifier that tells all rows apart, or else 1, 2, 3 and so on."""
        label, labels = None, np.arange(1, len(self.table.lines) + 1)
        for i in others:
            if i in self.left_out and (i in self.identifiers or self.left_out[i] == IDENTIFIER):
                cells = self.reader.raw_text(i)
                if _are_short_and_rising(self.table.columns[i]) or _can_name_rows(cells):
                    label, labels = i, cells
                    break
        chosen = ("--ignore", UNLISTED)
        found = [
            f"{self.names[i]} ({why})"
            for i, why in self.left_out.items()
            if why not in chosen
            and not (i == label and self.table.names[i].casefold() in ("", "id"))
        ]
        if found:
            self.notices.append(
                f"Not used as features: {listing(found)}. --features brings a column back."
            )
        return label, labels

    def _weights(self, index: int) -> Column:
        weights = self.column(index)
        fine = (weights.values >= 1 / limits.LARGEST_WEIGHT) & (
            weights.values <= limits.LARGEST_WEIGHT
        )
        bad = ~(fine | (weights.values == 0)) | bool(weights.levels)
        if bad.any():
            raise InputError(
                f"{self.table.place(int(bad.argmax()), index)}: "
                f"a weight must be 0, or a number from {1 / limits.LARGEST_WEIGHT:g} to "
                f"{limits.LARGEST_WEIGHT:g}."
            )
        return weights

    def _in_every_row(
        self, index: int | None, kept: Array, what: str, least: float
    ) -> Column | None:
        if index is None:
            return None
        column = self.column(index)
        is_fine = (column.values >= least) & (np.abs(column.values) < 1e12) & (not column.levels)
        if (bad := kept & ~is_fine).any():
            raise InputError(
                f"{self.table.place(int(bad.argmax()), index)}: {what} must be a number "
                f"{'' if least else 'of 0 or more, and '}below 1e12."
            )
        return column.take(np.flatnonzero(kept))

    def _usable_rows(
        self, target: Column, weights: Column | None, features: list[Column], labels: Array
    ) -> Array:
        kept = np.ones(len(labels), dtype=bool)
        unwanted = {f"no {target.name}": np.isnan(target.values)}
        if weights:
            unwanted["a weight of 0"] = weights.values == 0
        if _ends_with_totals([*features, target]) and not self.table.curated:
            gaps = [np.isnan(column.values[-1]) for column in features]
            is_named = any(c.levels and not gap for c, gap in zip(features, gaps, strict=True))
            if (labels[-1] == "" or any(gaps)) and not is_named:
                unwanted["the totals of the rows above"] = np.arange(len(kept)) == len(kept) - 1
            else:
                self.notices.append(
                    f"{self.table.where}: {self.table.at([-1])} equals the sum of the rows above "
                    "it. It is used as data; delete it if it is a totals row."
                )
        for reason, rows in unwanted.items():
            if rows.any():
                count, at = counted(int(rows.sum()), "row"), self.table.at(np.flatnonzero(rows))
                self.notices.append(f"{self.table.where}: left out {count} with {reason} ({at}).")
                kept &= ~rows
        if not kept.any():
            raise InputError(f"{self.table.where} has no rows with a value for {target.name}.")
        return kept

    def _warn_of_lookalikes(self, column: Column) -> None:
        if not column.levels:
            return
        folded = Counter(_likeness(level) for level in column.levels)
        if twins := [quoted(level) for level in column.levels if folded[_likeness(level)] > 1]:
            self.notices.append(
                f"{column.name}: {listing(twins, 4)} are taken as different values."
            )
        if not self.table.curated and all(map(_NUMBER_AND_LETTERS.fullmatch, column.levels)):
            self.notices.append(
                f"{column.name} is read as text, because of the letters in "
                f"{quoted(column.levels[0])}. If it holds amounts, write them as plain numbers."
            )


def _are_short_and_rising(cells: object) -> bool:
    """Row numbers, the usual identifier, show at once that they all differ."""
    if not isinstance(cells, TextCells) or (cells.ends - cells.starts).max() > _LONGEST_LABEL:
        return False
    return bool((np.diff(cells.numbers.values, prepend=-1) > 0).all())


def _can_name_rows(cells: Array) -> bool:
    """All differ and are short. Only the last, which may be a row of totals, can be missing."""
    names = cells.tolist()
    if len(set(names)) < len(names):
        return False
    if cells.dtype != object:
        return not np.isnan(cells[:-1]).any()
    is_short = max(map(len, names)) <= _LONGEST_LABEL
    return is_short and MISSING.isdisjoint(map(str.casefold, names[:-1]))


def _likeness(text: str) -> str:
    """The same for good, GOOD, "good." and the word in full-width letters."""
    return unicodedata.normalize("NFKC", text).casefold().rstrip(".") or text


def _counts_rows(column: Column) -> bool:
    values = column.values
    if column.levels or len(values) < 5:
        return False
    return bool(values[0] in (0, 1) and values[1] == values[0] + 1 and (np.diff(values) == 1).all())


def _useless(column: Column, has_rivals: bool) -> str | None:
    n_present = len(column.values) - column.n_missing
    n_values = len(column.levels or ())
    if not n_present:
        return "empty"
    if column.remark == DATES:
        return DATES
    if n_values == len(column.values) >= 5 and has_rivals:
        return IDENTIFIER
    if n_values > 100 or (n_values > 10 and 2 * n_values > n_present):
        return f"{n_values:,} different texts"
    return None


def _ends_with_totals(columns: list[Column]) -> bool:
    numbers = [c.values for c in columns if c.levels is None and not np.isnan(c.values[-1])]
    if len(columns[0].values) < 4 or columns[-1].levels or np.isnan(columns[-1].values[-1]):
        return False
    with np.errstate(all="ignore"):
        return all(
            abs(values[-1]) > np.nanmax(np.abs(values[:-1]), initial=0)
            and abs(np.nansum(values[:-1]) / values[-1] - 1) < 1e-6
            for values in numbers
        )


def _without_unused_levels(column: Column) -> Column:
    if column.levels is None:
        return column
    used = distinct(column.values)
    values = np.where(np.isnan(column.values), np.nan, used.searchsorted(column.values))
    return Column(column.name, values, tuple(column.levels[int(i)] for i in used), column.remark)
