"""The page names a slip for just the numbers that the terminal does, at the edges of each."""

import random

import pytest

from gbexplain.commands.practice import tutor_for
from gbexplain.commands.start import start
from tests.render.test_practice_page import JUDGE_CELLS, cells_of, opened


@pytest.mark.parametrize(
    "problem", ["dosage-class", pytest.param("ten-points", marks=pytest.mark.slow)]
)
def test_numbers_near_a_slip(browser, problem):
    tutor = tutor_for(start(problem, {"iterations": 2}), False, 2, (), in_full=True)
    exercise = tutor.exercise
    dice = random.Random(0)
    tried = []
    keys = cells_of(exercise)
    for number, key in enumerate(keys):
        if key.field not in ("split", "pruned"):
            step = exercise.steps.step(key)
            values = [step.value, *exercise.exam_for(key).judge.slip_values(step).values()]
            for value in dice.choices(values, k=8):
                moved = value * (1 + dice.choice([0, 0.001, 0.03]) * dice.uniform(-1, 1))
                tried.append((number, f"{moved:.{dice.randint(2, 5)}f}"))
    page, _ = opened(browser, f"{problem} -n 2 --iteration 2 --all")
    in_page = [outcome["reply"] for outcome in page.evaluate(JUDGE_CELLS, tried)]
    assert in_page == [tutor.reply(exercise.judge(keys[i], x)) for i, x in tried]
    for phrase in ("That gives:", "none of the usual slips", "Right."):
        assert any(phrase in reply for reply in in_page)
