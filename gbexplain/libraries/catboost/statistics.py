"""CatBoost's target statistics, from the counts in its file."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from gbexplain.models.model import Cells, Statistic
from gbexplain.problem import InputError
from gbexplain.problem.errors import import_extra, quoted
from gbexplain.problem.numbers import written

_MULTIPLIER, _WORD = 0x4906BA494954CB65, 2**64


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


def hashing(document: dict[str, Any], one_hot: set[int]) -> Callable[[str], int]:
    """A table's cells are read without the spaces around them, which the model may have kept."""
    tables = document.get("ctr_data", {}).values()
    keys = {int(key) for each in tables for key in each["hash_map"][:: int(each["hash_stride"])]}

    @cache
    def hash_of(text: str) -> int:
        hashes = [_hash(spelling) for spelling in (text, f" {text}", f"{text} ")]
        return next((h for h in hashes if h in one_hot or _folded(0, h) in keys), hashes[0])

    return hash_of


class _Counts:
    """What the training rows with one value, or one combination of values, added up to."""

    def __init__(
        self, ctr: dict[str, Any], table: dict[str, Any], parts: list[Callable[[Cells], int]]
    ):
        self.ctr, self.table, self.parts = ctr, table, parts
        stride, items = int(table["hash_stride"]), table["hash_map"]
        if "by_key" not in table:  # several statistics share a table
            table["by_key"] = {
                int(items[i]): list(map(float, items[i + 1 : i + stride]))
                for i in range(0, len(items), stride)
            }

    def __call__(self, row: Cells) -> tuple[float, float]:
        key = 0
        for part in self.parts:
            key = _folded(key, part(row))
        counts, kind, border = (
            self.table["by_key"].get(key),
            self.ctr["ctr_type"],
            self.ctr["target_border_idx"],
        )
        if counts is None:
            return 0, 0
        if kind in ("Counter", "FeatureFreq"):
            return counts[0], float(self.table["counter_denominator"])
        if kind.endswith("MeanValue"):
            return counts[0], counts[1]
        return counts[border] if kind == "Buckets" else sum(counts[border + 1 :]), sum(counts)


def _part(
    element: dict[str, Any],
    hash_of: Callable[[str], int],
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
        return hash_of(written(cell) if isinstance(cell, float) else cell or "")

    if element["combination_element"] == "cat_feature_value":
        return index, name, hashed
    value = signed(int(element["value"]))
    return index, f"{name} = #{value}", lambda row: int(hashed(row) == value)


def read_statistics(
    document: dict[str, Any],
    hash_of: Callable[[str], int],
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
            *(_part(each, hash_of, numbers, texts) for each in ctr["elements"]), strict=True
        )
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
                _Counts(ctr, document["ctr_data"][ctr["identifier"]], list(parts)),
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
