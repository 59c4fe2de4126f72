"""CatBoost's target statistics, from the counts in its file."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from gbexplain.engine.forest import Damaged
from gbexplain.problem import InputError
from gbexplain.problem.errors import import_extra, quoted
from gbexplain.problem.numbers import written
from gbexplain.trees.model import Cells, Statistic, unnamed_level

_MULTIPLIER = 0x4906BA494954CB65
_WORD = 2**64


@lru_cache(maxsize=100_000)
def _hash(text: str) -> int:
    """The low 32 bits of CityHash64 1.0, with a sign."""
    package = import_extra(
        "clickhouse_cityhash.cityhash", "catboost", "A CatBoost model's category"
    )
    return signed(package.CityHash64(text.encode(errors="replace")))


def signed(number: int) -> int:
    return (number + 2**31) % 2**32 - 2**31


def _folded(key: int, number: int) -> int:
    return _MULTIPLIER * (key + _MULTIPLIER * number) % _WORD


class Categories:
    """What a file says of its categories, which it knows by their hashes."""

    def __init__(self, document: dict[str, Any]):
        info = document["features_info"]
        texts = info.get("categorical_features", ())
        # For each feature, the values that are tested one against the rest.
        self.one_hot = {
            feature["flat_feature_index"]: tuple(map(signed, feature.get("values", ())))
            for feature in texts
        }
        self._names = {
            signed(each["hash"]): each["value"] for each in info.get("cat_features_hash") or ()
        }
        self._unnamed: dict[str, int] = {}
        self._tables = {key: _table(each) for key, each in document.get("ctr_data", {}).items()}
        # For each feature, the keys in its own statistics' tables.
        self._counted: dict[int, set[int]] = {index: set() for index in self.one_hot}
        for ctr in info.get("ctrs", ()):
            if len(ctr["elements"]) == 1:
                feature = texts[ctr["elements"][0]["cat_feature_index"]]
                self._counted[feature["flat_feature_index"]].update(self.table(ctr))

    def table(self, ctr: dict[str, Any]) -> dict[int, list[float]]:
        if len(ctr["elements"]) != len(json.loads(ctr["identifier"])["identifier"]):
            raise Damaged("a target statistic does not match its table")
        return self._tables[ctr["identifier"]]

    def name_of(self, hashed: int) -> str:
        if hashed not in self._names:
            self._names[hashed] = unnamed_level(len(self._unnamed) + 1)
            self._unnamed[self._names[hashed]] = hashed
        return self._names[hashed]

    def hash_of(self, text: str) -> int:
        return self._unnamed[text] if text in self._unnamed else _hash(text)

    def has_seen(self, feature: int, text: str) -> bool | None:
        """None where the file cannot tell: of one-hot values, it keeps only those in splits."""
        hashed = self.hash_of(text)
        if hashed in self.one_hot[feature] or _folded(0, hashed) in self._counted[feature]:
            return True
        return False if self._counted[feature] else None


def _table(saved: dict[str, Any]) -> dict[int, list[float]]:
    """The counts by key, from one list in which each key is followed by its counts."""
    stride = int(saved["hash_stride"])
    items = saved["hash_map"]
    if len(items) % stride:
        raise Damaged("a table of counts is cut short")
    return {
        int(items[i]): list(map(float, items[i + 1 : i + stride]))
        for i in range(0, len(items), stride)
    }


@dataclass(frozen=True)
class _Counts:
    """What the training rows with one value, or one combination of values, added up to."""

    kind: str
    border: int
    table: Mapping[int, list[float]]
    denominator: float
    parts: Sequence[Callable[[Cells], int]]

    def __call__(self, row: Cells) -> tuple[float, float]:
        key = 0
        for part in self.parts:
            key = _folded(key, part(row))
        counts = self.table.get(key)
        if self.kind in ("Counter", "FeatureFreq"):  # an unseen value has the same denominator
            return counts[0] if counts else 0, self.denominator
        if counts is None:
            return 0, 0
        if self.kind.endswith("MeanValue"):
            return counts[0], counts[1]
        hits = counts[self.border] if self.kind == "Buckets" else sum(counts[self.border + 1 :])
        return hits, sum(counts)


def _part(
    element: dict[str, Any],
    categories: Categories,
    numbers: Sequence[dict[str, Any]],
    texts: Sequence[dict[str, Any]],
) -> tuple[int, str, Callable[[Cells], int]]:
    """One element of a combination: its feature, its words, and its number for a row."""
    if element["combination_element"] == "float_feature":
        feature, border = numbers[element["float_feature_index"]], np.float32(element["border"])

        def is_above(row: Cells) -> int:
            cell = row[feature["flat_feature_index"]]
            return int(
                feature["nan_value_treatment"] == "AsTrue"
                if cell is None
                else np.float32(np.clip(float(cell), -3e38, 3e38)) > border
            )

        return feature["flat_feature_index"], f"{feature['name']} > {border!s}", is_above
    feature = texts[element["cat_feature_index"]]
    name, index = feature["name"], feature["flat_feature_index"]

    def hashed(row: Cells) -> int:
        cell = row[index]
        return categories.hash_of(written(cell) if isinstance(cell, float) else cell or "")

    if element["combination_element"] == "cat_feature_value":
        return index, name, hashed
    value = signed(int(element["value"]))
    return index, f"{name} = {categories.name_of(value)}", lambda row: int(hashed(row) == value)


def read_statistics(
    document: dict[str, Any],
    categories: Categories,
    numbers: Sequence[dict[str, Any]],
    texts: Sequence[dict[str, Any]],
    where: str,
) -> list[Statistic]:
    found = []
    for number, ctr in enumerate(document["features_info"].get("ctrs", ()), start=1):
        kind, border = ctr["ctr_type"], ctr["target_border_idx"]
        meanings = {
            "Borders": (
                f"how many of them have a target above group {border}, and how many there are"
            ),
            "Buckets": f"how many of them have a target in group {border}, and how many there are",
            "Counter": "how many there are, and how many the commonest value has",
            "FeatureFreq": "how many there are, and the size of the table",
            "FloatTargetMeanValue": "the sum of their targets, and how many there are",
            "BinarizedTargetMeanValue": "the sum of their targets' groups, and how many there are",
        }
        if kind not in meanings:
            raise InputError(f"{where} has a target statistic of the unknown kind {quoted(kind)}.")
        names, words, parts = zip(
            *(_part(each, categories, numbers, texts) for each in ctr["elements"]), strict=True
        )
        denominator = float(document["ctr_data"][ctr["identifier"]]["counter_denominator"])
        elements = list(zip(names, ctr["elements"], strict=True))
        prior, prior_rows, shift, scale = (
            float(str(np.float32(ctr[key])))
            for key in ("prior_numerator", "prior_denomerator", "shift", "scale")
        )
        found.append(
            Statistic(
                f"s{number}({', '.join(words)})",
                names,
                meanings[kind],
                _Counts(kind, border, categories.table(ctr), denominator, parts),
                prior,
                prior_rows,
                shift,
                scale,
                tuple((i, float(each["border"])) for i, each in elements if "border" in each),
                tuple(
                    sorted(
                        i
                        for i, each in elements
                        if each["combination_element"] == "cat_feature_value"
                    )
                ),
            )
        )
    return found
