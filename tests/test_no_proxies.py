"""Shared code asks the method or the loss what it needs, and never which one it has."""

import ast

import pytest

from gbexplain.losses import every_loss
from gbexplain.problem.options import METHODS, OPTIONS
from tests.test_layers import MODULES, imports, part_of

MAY_ASK = ("methods", "losses", "libraries")
# A lesson is about one method or loss, and may name it.
SHARED = [x for x in MODULES if part_of(x) not in MAY_ASK and "lessons" not in x]

# "gamma" and "quantile" are also settings, and "tree" is a word of every method.
NAMES = {*every_loss(), *METHODS} - {*OPTIONS, "tree", "forest"}
PROXIES = {"algo", "stump", "vote", "always_split", "alphas", "is_for_votes", "ccp_alpha"}
SETTINGS_ONLY = {"criterion", "multiway"}  # the engine has other things of these names
COMPARED_PROXIES = {"loss", "tree_letter", "link_lesson"}


def names_in(node):
    is_list = isinstance(node, ast.Tuple | ast.List | ast.Set)
    parts = node.elts if is_list else [node]
    return {part.value for part in parts if isinstance(part, ast.Constant)} & NAMES


def questions(source):
    """The lines that tell methods or losses apart."""
    for node in ast.walk(ast.parse(source)):
        asks = False
        if isinstance(node, ast.Attribute):
            is_setting = ast.unparse(node.value).endswith("settings")
            asks = node.attr in PROXIES or (is_setting and node.attr in SETTINGS_ONLY)
        elif isinstance(node, ast.Compare):
            sides = [node.left, *node.comparators]
            has_proxy = any(getattr(side, "attr", None) in COMPARED_PROXIES for side in sides)
            has_constant = any(isinstance(side, ast.Constant | ast.Tuple) for side in sides)
            asks = (has_proxy and has_constant) or any(map(names_in, sides))
        elif isinstance(node, ast.Dict):
            asks = sum(bool(key and names_in(key)) for key in node.keys) > 1
        if asks:
            yield ast.unparse(node)


@pytest.mark.parametrize(
    "source",
    [
        "settings.stump",
        "page.settings.criterion",
        "model.alphas",
        "narrator.tree_letter == 'h'",
        "settings.loss in ('gamma', 'quantile')",
        "name != 'adaboost'",
        "{'gb': 1, 'xgb': 2}[name]",
    ],
)
def test_the_questions_are_recognised(source):
    assert list(questions(source))


def test_shared_code_asks_none_of_them():
    found = {module: list(questions(MODULES[module].read_text("utf-8"))) for module in SHARED}
    assert {module: asked for module, asked in found.items() if asked} == {}


def test_shared_code_imports_no_one_method_or_loss():
    particular = {f"gbexplain.methods.{name}" for name in METHODS}
    particular |= {loss.__module__ for loss in every_loss().values()}
    found = {
        (module, name)
        for module in SHARED
        for name in imports(module)
        if ".".join(name.split(".")[:3]) in particular
    }
    assert found == set()
