"""Marking the answers that are not numbers: which split, and whether it is pruned."""

from collections.abc import Iterator

import numpy as np

from gbexplain.engine.forced_splits import settle
from gbexplain.grading import rounding
from gbexplain.grading.marks import Item
from gbexplain.grading.slips import WEAKER
from gbexplain.grading.student_run import Paper
from gbexplain.grading.typed_splits import read_split, says_leaf
from gbexplain.grading.working import Working
from gbexplain.problem import InputError, Split
from gbexplain.problem.dataset import Array
from gbexplain.problem.splits import NO_SPLIT, ROOT, branches_of, depth_of, path_of
from gbexplain.steps.step import Key, NoSuchNumber, Stage
from gbexplain.trace.nodes import Node

NONE = "none"
LEAF_WORDS = (NONE, "leaf", "no split", "no", "pruned")
YES_NO = {
    **dict.fromkeys(["true", "yes", "y", "1", "pruned", "prune"], True),
    **dict.fromkeys(["false", "no", "n", "0", "kept", "keep", "not pruned"], False),
}
_RIVALS = 30
_NEVER_TRIED = {
    "not_drawn": "is on a feature that was not drawn here",
    "inside_bin": "divides a bin, and only the edges between bins are candidates",
    "dropped": "is on a feature that is no longer tried in this node",
}


def at_split(at: Key, path: str) -> Key:
    return Key("split", at.iteration, at.tree, path)


def other_side(branch: str) -> str:
    return "R" if branch == "L" else "L"


class Choices:
    def __init__(self, key: Paper, given: dict[Key, str], turned: dict[Key, Split], carries: bool):
        """Unless it `carries`, the paper goes on from the key's splits and not the student's."""
        self.key, self.features = key, key.key.data.features
        self.errors: dict[Key, str] = {}
        splits = {}
        for at, text in given.items():
            if at.field == "split" and not self._is_leaf(at, text):
                try:
                    splits[at.iteration, at.tree, at.path or ""] = self._read(text)
                except InputError as error:
                    self.errors[at] = f"cannot be read{str(error).removesuffix('.')}"
        splits |= {(at.iteration, at.tree, at.path or ""): split for at, split in turned.items()}
        self.paper, self.carries = Paper(key.key, splits), carries
        self.departs = bool(turned)  # from the key's trees, if only in what the sides are called
        self.differs = False
        self.mirrored = {at for at in turned if at not in given}  # their L is the key's R

    def in_the_key(self, at: Key) -> Key:
        """What the key calls a node that the student reaches through mirrored splits."""
        if not self.mirrored or at.path in (None, ROOT):
            return at
        own = branches_of(at.path or ROOT)
        turned = [
            other_side(branch) if at_split(at, path_of(own[:depth])) in self.mirrored else branch
            for depth, branch in enumerate(own)
        ]
        return at._replace(path=path_of(turned))

    def other_way_round(self, at: Key) -> Split:
        place = at.iteration, at.tree, at.path or ""
        split = self.paper.splits.get(place) or self.key.steps.division(at._replace(field="")).split
        return split._replace(mirrored=not split.mirrored)

    def _is_leaf(self, at: Key, text: str) -> bool:
        """Where "no split" is a candidate, "none" names it, and is marked as any other is."""
        if not says_leaf(text) or self._names_feature(text):
            return False
        root = _node(self.key, Key("", 1, 0, ROOT))
        return not (at.path == ROOT and root and root.inputs.offers_no_split)

    def _names_feature(self, text: str) -> bool:
        """Where that is a whole split, a feature may be called Leaf."""
        names = [feature.name.lower() for feature in self.features if feature.levels]
        return self.key.key.settings.splits_by_value and text.lower() in names

    def _read(self, text: str) -> Split:
        if says_leaf(text) and not self._names_feature(text):
            return NO_SPLIT
        return read_split(text, self.features, self.key.key.settings.splits_by_value)

    def open_directions(self) -> list[Key]:
        """The splits that do not say where their feature's missing values go."""
        return [
            Key("split", *place)
            for place, split in self.paper.splits.items()
            if split.missing is None
            and not split.is_multiway
            and self.features[split.feature].n_missing
        ]

    def is_moot(self, item: Item) -> bool:
        """Whether a question that was passed over has no answer in the student's own tree."""
        node = _node(self.paper, item.at)
        stage = self.key.steps.stages[item.at.field]
        if item.verdict not in ("blank", "wrong") or item.at.candidate:
            return False
        return (item.given or NONE).lower() in (*LEAF_WORDS, "-", "n/a") and (
            node is None
            or (stage == Stage.LEAVES and node.kind == "split")
            or (stage in (Stage.GROWN, Stage.PRUNING) and not node.grown.split)
        )

    def mark(self, item: Item) -> None:
        at = item.at
        expected = _node(self.key, self.in_the_key(at))
        if at.field == "pruned":
            item.expected = None if expected is None else expected.grown.stop in ("pruned", "gamma")
        else:
            item.expected = (expected and expected.split_text) or NONE
        if item.given is None:
            return
        item.verdict = "wrong"
        paper = self.paper if self.departs or self.paper.adopted else self.key
        node = _node(paper, at)
        if node is None:
            item.remark = f"has no place in your tree, which has no node {at.path}"
        elif at.field == "pruned":
            self._mark_pruning(item, paper)
        elif self._is_leaf(at, item.given):
            self._mark_leaf(item, expected, node)
        else:
            self._mark_split(item, expected, node, paper)

    def _mark_pruning(self, item: Item, paper: Paper) -> None:
        answer = YES_NO.get((item.given or "").lower())
        if answer is None:
            item.remark, item.is_unreadable = "is not yes or no", True
            return
        try:
            step = paper.steps.step(item.at)
        except NoSuchNumber as reason:
            item.verdict, item.remark = (
                ("wrong", f"has no place: {reason}") if answer else ("correct", "")
            )
            return
        item.own = bool(paper.working().exact(step))
        if answer in (item.expected, item.own):
            item.verdict = "correct" if answer == item.expected else "carried"
        else:
            fitting = (slip for slip, _, _ in paper.under_each(paper.slips, [step]))
            # Almost any slip can flip a yes or no, so only the paper's way of comparing is named.
            item.slip = next((slip for slip in fitting if slip.is_convention), None)
            item.verdict = "convention" if item.slip else "wrong"
        if answer != item.own and self.carries:
            self._adopt_pruning(item.at, answer)

    def _adopt_pruning(self, at: Key, pruned: bool) -> None:
        self.paper.adopt(self.paper.steps.division(at._replace(field="")).pruned, pruned)

    def _mark_leaf(self, item: Item, expected: Node | None, node: Node) -> None:
        if expected is None or expected.kind != "split":
            item.verdict = "correct"
        elif self.carries and (
            node.kind != "split" or self._wins(self.paper.working(), item.at, node, None)
        ):
            item.verdict = "carried"
        if node.kind == "split" and self.carries:
            self._adopt_pruning(item.at, True)

    def _mark_split(self, item: Item, expected: Node | None, node: Node, paper: Paper) -> None:
        at = item.at
        typed = self.paper.splits.get((at.iteration, at.tree, at.path or ""))
        split = typed and _settled(node, typed)
        if split is None or depth_of(node.path) >= self.key.key.settings.depth:
            item.is_unreadable = at in self.errors
            is_multiway = typed and typed.is_multiway
            fault = "has only one value in that node" if is_multiway else "leaves one side empty"
            item.remark = self.errors.get(at, "is below the depth limit" if split else fault)
            return
        same_rows = expected is not None and np.array_equal(expected.rows, node.rows)
        right = expected.split.rule if expected and expected.split and same_rows else None
        if right and split.feature == right.feature and _alike(node, split, right):
            item.verdict = "correct"
            self._note_sides(at, node.sides(split)[0], node.sides(right)[0])
            return
        if self.carries:
            self.departs = self.differs = True
        own = node.evaluate(split)
        in_key = expected.evaluate(split) if expected and right else None
        assert own is not None
        best = node.contest(own).best
        item.own = best.text if best else NONE
        if best:
            item.rivals = (
                paper.steps.division(node, own).score,
                paper.steps.division(node, best).score,
            )
        if (
            expected
            and expected.chosen_by == "force"
            and not (in_key and in_key.rank == 1 == (expected.split or in_key).rank)
        ):
            item.remark = "is not the split that the problem tells you to use"
        elif own.blocked:
            item.remark = _NEVER_TRIED.get(own.blocked, f"is not allowed by {own.blocked}")
        elif in_key and in_key.rank == 1:
            item.verdict = "tied"
        elif (
            self.carries
            and (own.gain > 0 or node.inputs.splits_without_gain(node.rows))
            and (own.rank == 1 or self._wins(self.paper.working(), at, node, own.rule))
        ):
            item.verdict = "tied" if in_key and not self.paper.adopted else "carried"
        else:
            item.slip = WEAKER

    def _note_sides(self, at: Key, own_left: Array, key_left: Array) -> None:
        if self.carries and not np.array_equal(own_left, key_left):
            self.departs = True
            self.mirrored.add(at)

    def _wins(self, working: Working, at: Key, node: Node, own: Split | None) -> bool:
        """Whether some careful pencil finds nothing better than this candidate, or than a leaf."""

        def gains(split: Split) -> np.ndarray:
            values = working.answers(
                working.steps.division(at._replace(field="", candidate=split)).merit
            )
            return values[rounding.CAREFUL] if len(values) > 1 else values

        ahead, mine = np.array([True]), gains(own) if own else 0
        for rival in self._rivals(node):
            ahead = ahead & (mine >= gains(rival) - 1e-9)
            if not ahead.any():
                return False
        return True

    def _rivals(self, node: Node) -> Iterator[Split]:
        scored = node.table.scored
        return (
            scored.split(index) for index in node.table.top(_RIVALS) if not scored.blocked[index]
        )

    def excuse(self, items: list[Item], charged: set[str]) -> None:
        """A split or a leaf that is the best under a slip already charged is that slip again."""
        slips = [slip for slip in self.paper.slips if slip.code in charged and slip.spreads]
        for item in items:
            if item.at.field != "split" or item.verdict != "wrong":
                continue
            node = _node(self.paper, item.at)
            is_leaf = self._is_leaf(item.at, item.given or "")
            if node is None or not (is_leaf or item.slip is WEAKER):
                continue
            own = None if is_leaf else self.paper.splits[item.at.iteration, item.at.tree, node.path]
            for slip in slips:
                if self._wins(self.paper.working(slip), item.at, node, own):
                    item.verdict, item.slip = "carried", slip
                    break


def _node(paper: Paper, at: Key) -> Node | None:
    try:
        return paper.steps.node(at.iteration, at.tree, at.path or "")
    except NoSuchNumber:
        return None


def _settled(node: Node, typed: Split) -> Split | None:
    try:
        return settle(node.tree.inputs, node.rows, typed, "")
    except InputError:
        return None


def _alike(node: Node, one: Split, other: Split) -> bool:
    return any(np.array_equal(node.sides(one)[0], side) for side in node.sides(other))
