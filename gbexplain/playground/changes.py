"""What a change of the table or of a setting did to the tree that is on the page."""

import re

from gbexplain.document import Heading, Paragraph, Table, Text, joined
from gbexplain.narrate.page import Blocks, Page, capitalised
from gbexplain.narrate.run.narrator import narrator_of
from gbexplain.problem.errors import counted, listing
from gbexplain.problem.options import OPTIONS, as_typed
from gbexplain.render.text import as_plain
from gbexplain.steps.givens import node_name
from gbexplain.trace.nodes import Node

_LINES = 4
_NO_NODE = "not there"

Fate = tuple[bool, str]  # whether a node is split, and the words for what it does


def _fate(page: Page, node: Node) -> Fate:
    if node.stop is None:
        return True, f"{node.split_text}{' (forced)' if node.chosen_by == 'force' else ''}"
    narrator = narrator_of(page)
    leaf = page.steps.group(node)
    said: Text = joined(narrator.leaf_details(leaf) or [narrator.leaf_label(leaf)])
    if node.grown.split:
        said = f"{node.split_text} is {'pruned' if node.stop == 'pruned' else 'not made'}: ", said
    return False, as_plain(said)


def _fates(page: Page, iteration: int) -> dict[str, Fate]:
    """By the name of each node of an iteration's trees."""
    fates = {}
    for k in range(page.steps.n_trees):
        tree = page.steps.tree(iteration, k)
        of_class = f" for {tree.class_name}" if tree.class_name else ""
        for node in tree.nodes:
            if node.kind != "removed":
                fates[capitalised(node_name(node.path)) + of_class] = _fate(page, node)
    return fates


def _unbroken(words: str) -> str:
    """The table is narrow, and a line must not end at a sign."""
    return re.sub(" ([=<×]=?) ", "\xa0\\1\xa0", words)


def _shape(page: Page, iteration: int) -> list[dict[str, str]]:
    features = page.data.features
    return [
        {path: x.split.text(features) for path, x in tree.items() if x.split and not x.stop}
        for tree in page.trace.grown(iteration)
    ]


def _cause(before: Page, now: Page) -> str:
    old = before.settings.stored()
    new = now.settings.stored()
    if before.settings.method is not now.settings.method:
        return f"From {old['algo']} to {new['algo']}"
    flags = before.problem.given, now.problem.given
    differing = [name for name in flags[0] | flags[1] if flags[0].get(name) != flags[1].get(name)]
    name = differing[0] if len(differing) == 1 else None
    if name is None or (knob := OPTIONS[name].knob) is None or old[name] == new[name]:
        return "What changed"
    ends = [
        listing(as_typed(name, x[name])) if x[name] is not None else "no limit" for x in (old, new)
    ]
    return f"{knob.label} from {ends[0]} to {ends[1]}"


def what_changed(before: Page, now: Page, iteration: int) -> Blocks:
    """Nothing, if the earlier run has no such iteration."""
    shared = min(before.settings.iterations, now.settings.iterations)
    if iteration > shared:
        return
    old = _fates(before, iteration)
    new = _fates(now, iteration)
    gone = (False, _NO_NODE)
    pairs = {name: (old.get(name, gone), new.get(name, gone)) for name in new | old}
    changed = [name for name, (was, becomes) in pairs.items() if was != becomes]
    of_a_split = [name for name in changed if any(is_split for is_split, _ in pairs[name])]
    shown = list(dict.fromkeys([*of_a_split, *changed]))[:_LINES]
    has_several = max(before.settings.iterations, now.settings.iterations) > 1
    where = f"Iteration {iteration}" if has_several else "The tree"
    yield Heading(_cause(before, now), 2)
    if not changed:
        yield Paragraph(f"{where} has the same splits and leaves, to the digits shown.")
    else:
        rows = [(name, *(_unbroken(words) for _, words in pairs[name])) for name in shown]
        stressed = frozenset(i for i, name in enumerate(shown) if name in of_a_split)
        yield Table((where.replace(" ", "\xa0"), "Was", "Now"), rows, "lll", marked=stressed)
    if len(changed) > len(shown):
        more = counted(len(changed) - len(shown), "more node differs", "more nodes differ")
        yield Paragraph(f"{more}.", "aside")
    if before.data.feature_names != now.data.feature_names:  # a split may only have a new name
        return
    others = [
        i for i in range(1, shared + 1) if i != iteration and _shape(before, i) != _shape(now, i)
    ]
    if others:
        which = f"iteration{'s' if len(others) > 1 else ''} {listing(others, 4)}"
        yield Paragraph(f"The splits differ in {which}{' too' if of_a_split else ''}.", "aside")
