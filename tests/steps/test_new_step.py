"""One `@step` is all that it takes to ask for a number, hint at it and mark it."""

from dataclasses import replace
from pathlib import Path

import pytest

from gbexplain.methods.xgb import METHOD
from gbexplain.methods.xgb.steps import SecondOrderDivision, SecondOrderGroup
from gbexplain.steps.step import Stage, step
from tests.shell import as_json, output, refusal, write


class SavingGroup(SecondOrderGroup):
    @step(
        "D",
        "the drop",
        stage=Stage.LEAVES,
        label="Drop",
        hint=("A leaf's step works against its gradients.", "leaf-weight"),
        called="drop",
    )
    def saving(self):
        return -self.G * self.weight


class SavingDivision(SecondOrderDivision):
    group_kind = SavingGroup


@pytest.fixture(autouse=True)
def problem(monkeypatch):
    monkeypatch.setattr(METHOD, "steps", replace(METHOD.steps, division=SavingDivision))
    # From the base 3, the left leaf has G = 4 and H = 2. So w = −4/3, and the drop is 16/3.
    write("q.yaml", "data: {x: [1, 2, 3], y: [1, 1, 7]}\nask: {L.saving: 1, L.weight: 1}")


def test_it_has_a_key_under_its_method_alone():
    assert as_json("derive q.yaml L.saving")["value"] == pytest.approx(16 / 3)
    assert "There is no key" in refusal("derive house L.saving --algo gb")


def test_a_worksheet_asks_for_it_after_what_it_needs():
    output("worksheet q.yaml -o sheets")
    sheet = next(Path("sheets").rglob("sheet.*")).read_text("utf-8")
    template = next(Path("sheets").rglob("answers.yaml")).read_text("utf-8")
    assert "Drop" in sheet
    assert template.index("L.weight") < template.index("L.saving")


def test_practice_hints_at_it():
    said = output("practice q.yaml --ask L.saving", b"hint\nhint\n16/3\n")
    assert "A leaf's step works against its gradients." in said
    assert "Right." in said


@pytest.mark.parametrize(
    ("answers", "verdict", "slip"),
    [
        ("L.saving: 5.33", "correct", None),
        ("Drop of L: 5.33", "correct", None),
        ("L.saving: 8", "wrong", "forgot-lambda"),
        ("L.weight: -3\nL.saving: 12", "carried", None),
    ],
)
def test_it_is_marked(answers, verdict, slip):
    write("a.yaml", answers)
    item = as_json("grade q.yaml a.yaml")["students"][0]["items"][-1]
    assert (item["key"], item["verdict"], item["slip"]) == ("iteration1.L.saving", verdict, slip)
