"""Why a table does not give a saved model's numbers. Only what could have done it is named.

A count of rows depends on which rows there are and where they go. A sum of hessians also depends
on their weights and, under a link, on where their scores start. Gains and leaves depend on all that
and on the target and the settings.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gbexplain.problem.numbers import written
from gbexplain.problem.splits import ROOT
from gbexplain.trees.fit import Mismatch
from gbexplain.trees.model import Model

BASE_MARGIN = "a base margin (--base-margin)"
_WEIGHTS = "other row weights (--weight)"
_SAMPLING = ("subsample", "bagging_freq", "data_sample_strategy")
_LEFT_OUT = ("path_smooth", "monotone_constraints", "monotonic_cst", "use_quantized_grad")
_FLAGS = ("eta", "lambda", "alpha", "max_delta_step", "monotone")


@dataclass(frozen=True)
class Evidence:
    model: Model
    mismatches: Sequence[Mismatch]
    sentinel: float | None = None  # a number that gives the covers once it is read as missing
    is_drawn: bool = False  # whether rows were drawn here, from a seed
    given: frozenset[str] = frozenset()  # the settings that the user chose

    @property
    def first(self) -> Mismatch:
        """The one that says most: the first cover, or else the first H, gain or leaf."""
        return min(self.mismatches, key=lambda x: (x.what != "cover", x.what != "H"))

    def causes(self) -> list[str]:
        if self.sentinel is not None:
            number = written(self.sentinel)
            return [f"{number} read as missing, which gives the covers: add --missing {number}"]
        is_size = self.first.what in ("cover", "H")
        return list(self._of_sizes() if is_size else self._of_gains())

    def _remarks_on(self, settings: Sequence[str]) -> list[str]:
        return [x for x in settings if any(x in remark for remark in self.model.training.remarks)]

    @property
    def _hides_settings(self) -> bool:
        """As XGBoost's file and LightGBM's JSON do."""
        model = self.model
        return (
            model.identity.library.has_penalties and "min_child_weight" not in model.training.known
        )

    @property
    def _takes_base_margin(self) -> bool:
        return not self.model.identity.library.key.startswith("sklearn")

    def _of_sizes(self) -> Iterator[str]:
        model, first = self.model, self.first
        adds_up = "hessians" if first.what == "H" else model.identity.library.cover
        has_other_rows = first.what == "cover"  # where an H differs alone, every count agrees
        is_at_start = first.path == ROOT and first.place.iteration == 1
        is_fewer = first.stored < first.computed
        if has_other_rows and is_at_start:
            yield (
                "only some of these rows, as after a train/test split"
                if is_fewer
                else ("rows that this table lacks")
            )
        elif has_other_rows:
            yield "other values in a feature, such as another encoding or other gaps"
        if has_other_rows and self.is_drawn:
            yield "another draw of rows (--seed, --subsample, and the rows in their training order)"
        elif has_other_rows and first.path == ROOT and is_fewer:
            yield from self._sampling()
        if adds_up != "rows":
            yield _WEIGHTS
        if adds_up == "hessians" and not model.link.is_identity and first.place.iteration == 1:
            yield BASE_MARGIN
        if adds_up == "hessians" and model.training.known.get("scale_pos_weight", 1) != 1:
            yield "another target, as one class is scaled"

    def _sampling(self) -> Iterator[str]:
        is_sampled = self.model.training.known.get("subsample", 1) < 1
        if is_sampled or self._hides_settings or self._remarks_on(_SAMPLING):
            has_flags = self.model.identity.library.key in ("xgboost", "sklearn")
            yield "subsampling" + (" (--subsample and --seed)" if has_flags else "")

    def _of_gains(self) -> Iterator[str]:
        model = self.model
        yield "another target (--target)"
        if model.forest.H is None:  # its counts say nothing of weights
            yield _WEIGHTS
        if self._takes_base_margin and model.link.is_identity:  # under a link, H would differ
            yield BASE_MARGIN
        for name in _FLAGS:
            flag = "--" + name.replace("_", "-")
            if name in self.given:
                yield f"another {flag} than the one given"
            elif self._hides_settings and name in ("max_delta_step", "monotone"):
                yield f"a {flag} that its file does not hold"
        yield from (f"its {name}, which is left out here" for name in self._remarks_on(_LEFT_OUT))
