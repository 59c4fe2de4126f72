"""Every number of a model and of the rows that it is asked about, and finding one by its key."""

import difflib
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import chain, takewhile

import numpy as np

from gbexplain.expression import Expression
from gbexplain.problem import InputError, limits
from gbexplain.problem.errors import listing, quoted
from gbexplain.steps.background_shap import ExplainedAgainst
from gbexplain.steps.finished import AllVotes, Finished, Followed, LeavesBelow
from gbexplain.steps.finished_run import FinishedRun
from gbexplain.steps.held_out import AfterIteration, HeldOut
from gbexplain.steps.importance import FeatureTotals, OfSplit, other_features
from gbexplain.steps.mean_shap import mean_sizes
from gbexplain.steps.model_figures import SETTINGS
from gbexplain.steps.others import largest_first
from gbexplain.steps.predicted import AfterTree, AlongPaths, OfCategories, Predicted, last_lines
from gbexplain.steps.shap import LISTED_TERMS, MOST_LISTED, Explained, InTree
from gbexplain.steps.step import Entry, Given, Step
from gbexplain.trees import shap
from gbexplain.trees.background_shap import Background
from gbexplain.trees.fast_shap import shap_values
from gbexplain.trees.rows import spelling

Numbers = Iterator[Expression]
SEARCHED_NODES = 5_000  # of the first trees, among whose numbers `why` looks
SEARCHED_ROWS = 2_000  # whose predictions it looks at,
FOLLOWED_ROWS = 3  # and whose paths and SHAP values
_SEARCHED_CELLS = 20_000_000  # rows × nodes, whose mean SHAP sizes it works out


def is_beyond_a_run(key: str) -> bool:
    """Whether it may name a number that a finished model has, and the run that grew it has not."""
    heads = r"(predict|shap|mean_shap|importance_all|total_alpha|settings\.model\.)"
    return bool(
        re.fullmatch(rf"(?is){heads}.*|.*\.(mean_output|importance|others\[.*)", key.strip())
    )


def _loosely(key: str) -> str:
    """A feature is spelt as its file has it, or as the rows do."""
    return spelling(key).casefold()


def _keyed(numbers: Iterable[Expression]) -> Iterator[Step | Given]:
    return (number for number in numbers if isinstance(number, Step | Given))


def _with_details(numbers: Iterable[Expression], text: str) -> Iterator[Step | Given]:
    """After a number whose key the text extends, the steps of its working."""
    for number in _keyed(numbers):
        yield number
        if isinstance(number, Step) and text.startswith(f"{_loosely(number.key)}."):
            yield from _with_details(number.place.details(), text)


def named_in(key: str, labels: Sequence[str]) -> list[int]:
    """The rows that a key may be about."""
    return [i for i, label in enumerate(labels) if f".{label}." in f"{key}."]


@dataclass
class ModelKeys:
    steps: Finished
    labels: Sequence[str]  # what the keys call each row
    row: Callable[[int], Followed]
    counts_every_tree: bool  # in `importance`, as the libraries do after early stopping
    background: Callable[[], Background | None]  # the one given, or else the training table
    held_out: Callable[[], HeldOut | None]  # test rows, for a model that has no run

    @cached_property
    def backgrounds(self) -> list[Background]:
        """All of its rows, and then those that the shap package would keep."""
        whole = self.background()
        return list(filter(None, [whole, whole and whole.as_shap_samples()]))

    @cached_property
    def counted(self) -> Finished:
        """The trees that `importance` counts. If they are more, its keys have another head."""
        model = self.steps.model
        if not self.counts_every_tree or model.n_iterations == model.forest.iterations.max():
            return self.steps
        return Finished(replace(model, used=None), self.steps.settings, "importance_all")

    @property
    def _has_shap(self) -> bool:
        model = self.steps.model
        return model.forest.has_covers and not model.forest.linear and model.n_folds == 1

    def _of_model(self) -> Numbers:
        steps = self.steps
        for k in range(len(steps.model.base)):
            yield from (steps.base(k), steps.base(k).expression)
        yield from (steps.setting(name) for name in SETTINGS if name in steps.settings)
        if steps.model.leaves_hold == "votes":
            yield AllVotes(steps).total_alpha

    def _of_tree(self, tree: int) -> Numbers:
        steps = self.steps if tree < len(self.steps.model.trees) else self.counted
        forest = steps.forest
        if steps.model.leaves_hold == "votes":
            yield steps.say(int(forest.iterations[tree]))
        has_parts = FeatureTotals(steps, 0).has("library_total")
        for _, node in forest.nodes(tree):
            yield from steps.numbers_of(node)
            if not forest.is_leaf[node] and forest.has_covers and not forest.linear:
                yield LeavesBelow(steps, node).mean_output
            if not forest.is_leaf[node] and has_parts:
                yield OfSplit(steps, node).importance

    def _of_features(self) -> Numbers:
        for steps in dict.fromkeys([self.steps, self.counted]):
            for index in range(len(steps.model.features)):
                yield from FeatureTotals(steps, index).every_step()
        if isinstance(self.steps, FinishedRun):
            yield from (x for each in other_features(self.steps) for x in each.every_step())

    def _predictions(self, row: Followed) -> Numbers:
        for k in range(len(self.steps.model.base)):
            yield from Predicted(row, k).every_step()

    def _of_row(self, row: Followed, trees: Iterable[int]) -> Numbers:
        model = self.steps.model
        explained = Explained(row) if self._has_shap else None
        yield from chain.from_iterable(last_lines(row))
        yield from (OfCategories(row, each).predict_statistic for each in model.statistics)
        for k in range(len(model.base)):
            yield self.steps.start(row, k)
            if explained:
                yield explained.whole(k).shap_base
                yield from (explained.whole(k, i).shap for i in range(len(model.features)))
                yield from (AlongPaths(row, k, i).predict_total for i in range(len(model.players)))
        for tree in trees:
            after = AfterTree(row, tree)
            yield from (after.added, after.margin, after.predict_margin)
            yield from filter(None, [after.weight])
            if explained and model.forest.depth <= limits.WRITTEN_DEPTH:
                yield from _in_tree(InTree(explained, tree, None))

    def _against_backgrounds(self, row: Followed, trees: Sequence[int]) -> Numbers:
        model = self.steps.model
        for background in self.backgrounds:
            explained = ExplainedAgainst(row, background)
            for k in range(len(model.base)):
                yield explained.whole(k).shap_base
                yield from (explained.whole(k, i).shap for i in range(len(model.features)))
            for tree in trees:
                yield from _in_tree(explained.in_tree(tree, None))
            yield from self._other_features(explained)

    def _other_features(self, explained: Explained) -> Numbers:
        for k in range(len(self.steps.model.base)):
            yield from explained.others(k).every_step()

    def _others(self, row: Followed) -> Numbers:
        """The sums of what `predict` and `shap` do not list."""
        for k in range(len(self.steps.model.base)):
            yield from Predicted(row, k).other_trees.every_step()
            yield from Predicted(row, k).other_features.every_step()
        yield from self._other_features(Explained(row)) if self._has_shap else ()

    def _mean_sizes(self, background: Background | None) -> Numbers:
        if self.labels and (background or self._has_shap):
            rows = self.row(0).rows
            values = cache(lambda: shap_values(rows.model, rows.X, background=background))
            yield from mean_sizes(self.row, background, values)

    def _test_rows(self, text: str) -> list[Followed]:
        held = self.held_out() if ".test-" in text else None
        return list(map(held.row, named_in(text, held.labels))) if held else []

    def _numbers_like(self, text: str) -> Numbers:
        """All that a key may name, to judge by its first word, its iteration and its row."""
        numbered = re.search(r"(?i)(?:^|\.)iteration(\d{1,9})\b", text)
        iteration = int(numbered[1]) if numbered else 1
        trees = np.flatnonzero(self.counted.forest.iterations == iteration).tolist()
        used = [tree for tree in trees if tree < len(self.steps.model.trees)]
        head = text.partition(".")[0].lower()
        if head.startswith("mean_shap"):
            yield from self._mean_sizes(None if head == "mean_shap" else self.background())
        elif head.startswith(("predict", "shap")):
            for row in [*map(self.row, named_in(text, self.labels)), *self._test_rows(text)]:
                if head.startswith("shap_"):
                    yield from self._against_backgrounds(row, used)
                else:
                    own = self._predictions(row), self._of_row(row, used), self._others(row)
                    yield from chain(*own)
        elif "held_out" in text.lower() and (held := self.held_out()):
            after = AfterIteration(held, min(iteration, self.steps.model.n_iterations))
            yield after.held_out_mean_loss
            yield from chain.from_iterable(map(after.working, self._test_rows(text)))
        else:
            yield from chain(self._of_model(), self._of_features(), *map(self._of_tree, trees))

    def find(self, typed: str) -> Step | Given:
        """Raises an error that offers the nearest real keys."""
        text = typed.strip()
        known: dict[str, Step | Given] = {}
        for number in _with_details(self._numbers_like(text), _loosely(text)):
            if text in (number.key, number.key.removeprefix("iteration1.")):
                return number
            known.setdefault(_loosely(number.key), number)
            known.setdefault(_loosely(number.key).removeprefix("iteration1."), number)
        if _loosely(text) in known:
            return known[_loosely(text)]
        close = difflib.get_close_matches(_loosely(text[:200]), known, n=4, cutoff=0.55)
        advice = "--keys prints them on each page."
        if close:
            keys = list(dict.fromkeys(quoted(known[each].key) for each in close))
            advice = f"Did you mean {listing(keys[:3], last='or')}?"
        elif text.lower().startswith(("predict", "shap", "mean_shap")):
            advice = "Give the --row, --id, --rows or --background that the page was made with."
        raise InputError(f"There is no key {quoted(typed)}. {advice}")

    @property
    def searched_trees(self) -> list[int]:
        counted = self.counted
        roots = counted.forest.roots
        return list(
            takewhile(lambda tree: roots[tree] < SEARCHED_NODES, counted.model.trees.tolist())
        )

    def of_rows(self) -> Iterator[Entry]:
        """What `predict` and `shap` print."""
        for i in range(min(len(self.labels), SEARCHED_ROWS)):
            yield from entries_of(self._predictions(self.row(i)), 0)
        for i in range(min(len(self.labels), FOLLOWED_ROWS)):
            row = self.row(i)
            trees = self.steps.model.trees.tolist()
            yield from entries_of(chain(self._of_row(row, []), self._others(row)), 0.3)
            yield from entries_of((AfterTree(row, tree).margin for tree in trees), 0.6)
            yield from entries_of((AfterTree(row, tree).added for tree in trees), 0.6)
            if i == 0:  # the one row whose SHAP values a page works out tree by tree
                searched = [tree for tree in self.searched_trees if tree < len(trees)]
                yield from entries_of(self._of_row(row, searched), 1.2)
                yield from entries_of(self._working(row), 1.2)
        if 1 < len(self.labels) <= _SEARCHED_CELLS / len(self.steps.forest.value):
            yield from entries_of(self._mean_sizes(None), 0.3)

    def _working(self, row: Followed) -> Numbers:
        """Of the one SHAP value that a page works out, unless another is chosen."""
        if not self._has_shap or self.steps.forest.depth > limits.WRITTEN_DEPTH:
            return
        explained = Explained(row)
        k = int(row.rows.predictions[:, row.index].argmax())
        tree, feature = explained.weightiest(k)
        yield from explained.whole(k, feature).details()
        own = explained.in_tree(tree, feature)
        yield from own.details()
        for part in largest_first(leaf.leaf_part for leaf in own.leaves)[:LISTED_TERMS]:
            yield from part.place.details()

    def beyond_the_run(self) -> Iterator[Entry]:
        """What `importance` prints, and a run's own page does not."""
        steps = self.counted
        for index in range(len(steps.model.features)):
            totals = FeatureTotals(steps, index)
            yield from entries_of(totals.every_step(), 0)
            if totals.has("library_total"):
                nodes = [node for node in totals.nodes if node < SEARCHED_NODES]
                yield from entries_of((OfSplit(steps, node).importance for node in nodes), 0.6)

    def of_trees(self) -> Iterator[Entry]:
        """What `run` and `importance` print."""
        yield from entries_of(chain(self._of_model(), self._of_features()), 0.2)
        if held := self.held_out():
            yield from entries_of(map(held.mean_loss, range(len(held.losses.by_iteration))), 0.3)
        for tree in self.searched_trees:
            yield from entries_of(self._of_tree(tree), 0.3 + 0.1 * min(tree, 5))


def entries_of(numbers: Iterable[Expression], obscurity: float) -> Iterator[Entry]:
    for number in _keyed(numbers):
        own = number.definition.obscurity if isinstance(number, Step) else 0.6
        yield Entry(number, obscurity + (0.9 if own is None else own))


def _in_tree(tree: InTree) -> Numbers:
    """The subsets of its features are gone through only where a page would list them."""
    are_listed = len(tree.features) <= MOST_LISTED
    for known in shap.subsets(tree.features if are_listed else []):
        yield tree.knowing(known).expected
    for feature in tree.features:
        own = tree.knowing([], feature)
        yield own.tree_shap
        yield from (each.marginal for each in (own.marginals() if are_listed else ()))
