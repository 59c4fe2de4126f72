"""The page to practise on, in a real browser."""

import random
from pathlib import Path

import pytest
from playwright.sync_api import expect

from gbexplain.commands.practice import tutor_for
from gbexplain.commands.start import start
from gbexplain.exercises.practice import outcome_of
from gbexplain.problem.options import as_flags, parse_options
from tests.commands.test_practice import COLUMNS, HOUSE
from tests.shell import output, write

# Each cell of a column is judged as if it were a question by itself.
JUDGE_CELLS = """(tried) => {
    const shared = JSON.parse(document.getElementById("verdicts").textContent);
    const alone = shared.questions.flatMap((q) => q.cells.map((cell) => ({ ...q, cells: [cell] })));
    return tried.map(([i, text]) => answers.reply(text, alone[i], [0], shared));
}"""


def cells_of(exercise):
    return [cell for cells in exercise.cells.values() for cell in cells]


def opened(browser, problem, **context):
    output(f"practice {problem} -o practice.html")
    page, address, events = (
        browser.new_page(**context),
        Path("practice.html").resolve().as_uri(),
        [],
    )
    page.on("pageerror", events.append)
    page.on("request", lambda request: request.url == address or events.append(request.url))
    page.goto(address)
    return page, events


def enter(page, text):
    page.keyboard.type(text)
    page.keyboard.press("Enter")


def test_by_keyboard_across_a_reload_and_to_the_score(browser):
    page, events = opened(browser, "house --ask base --ask root.split --ask L.weight")
    enter(page, "banana")
    expect(page.get_by_role("status")).to_contain_text("does not count")
    page.get_by_label("Your answer").fill("")
    enter(page, "770/5")
    expect(page.get_by_role("status")).to_have_text("Right.")
    page.keyboard.press("Enter")
    enter(page, "size < 950")
    expect(page.get_by_role("status")).to_contain_text("not the best")
    enter(page, "?")
    page.reload()
    expect(page.get_by_role("heading", level=2)).to_have_text("Question 2 of 3")
    expect(page.locator(".clue:visible")).to_have_count(1)
    page.get_by_label("Your answer").fill("Size <= 1000")
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(page.locator(".solution:visible")).to_have_count(0)
    page.get_by_role("button", name="Skip").click()
    expect(page.locator(".solution:visible")).to_contain_text("15.50")
    page.get_by_role("button", name="Next").click()
    expect(page.locator("#score")).to_contain_text("Score: 1 of 3")
    expect(page.locator("#score")).to_contain_text("gbexplain learn leaf-weight")
    page.get_by_role("button", name="Start again").click()
    expect(page.get_by_role("heading", level=2)).to_have_text("Question 1 of 3")
    assert events == []


def test_the_page_asks_what_the_terminal_does_and_takes_columns_and_goes_back(browser):
    page, events = opened(browser, "house")
    reply = page.get_by_role("status")
    enter(page, "-34 24 -4 -16 46")
    expect(reply).to_contain_text("Row 2: 24 is F − y")
    expect(reply).to_contain_text("Rows still to answer: 2, 4.")
    enter(page, "-24")
    page.reload()
    enter(page, "16")
    expect(reply).to_have_text("Right.")
    page.keyboard.press("Enter")
    enter(page, "back")
    expect(page.get_by_role("heading", level=2)).to_have_text("Question 1 of 10")
    for answer in HOUSE.splitlines()[1:]:
        page.keyboard.press("Enter")
        enter(page, answer)
    page.keyboard.press("Enter")
    expect(page.locator("#score")).to_contain_text("Score: 9 of 10")
    page.get_by_role("button", name="Back").click()
    expect(page.get_by_role("heading", level=2)).to_have_text("Question 10 of 10")
    assert events == []


def test_the_page_and_the_terminal_part_a_line_alike(browser):
    exercise = tutor_for(start("house", {}), False, None, ()).exercise
    lines = [*COLUMNS, "1 2 3", "19,33", "26 1/3", "(5)", "1 - 2", "1, x, 3", "[]", "1,2,3", "r=1"]
    page, _ = opened(browser, "house --ask base")
    for n in (2, 5):
        parted = page.evaluate(f"(all) => all.map((x) => answers.answersIn(x, [{n}, 5]))", lines)
        assert parted == [exercise.answers_in(x, exercise.questions[0], n) for x in lines]


def test_on_a_phone(browser):
    page, _ = opened(browser, "picnic", viewport={"width": 360, "height": 700}, has_touch=True)
    for _ in range(3):
        page.get_by_role("button", name="Hint").tap()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.get_by_role("button", name="Check").bounding_box()["height"] >= 44


def test_start_again_can_be_undone_even_after_a_reload_and_more_work(browser):
    page, events = opened(browser, "house --ask base --ask root.split")
    heading, undo = page.get_by_role("heading", level=2), page.get_by_role("button", name="Undo")
    expect(undo).to_be_hidden()
    enter(page, "154")
    page.keyboard.press("Enter")
    enter(page, "Size < 950")
    page.get_by_role("button", name="Start again", exact=True).dblclick()
    page.get_by_role("button", name="Start again", exact=True).click()
    expect(heading).to_have_text("Question 1 of 2")
    page.reload()
    enter(page, "7")
    undo.click()
    expect(heading).to_have_text("Question 2 of 2")
    expect(page.get_by_label("Your answer")).to_have_value("Size < 950")
    expect(page.get_by_role("status")).to_contain_text("not the best")
    page.get_by_role("button", name="Redo").click()
    expect(page.get_by_label("Your answer")).to_have_value("7")
    assert events == []


@pytest.mark.parametrize("size", [(360, 640), (360, 340), (1280, 600)])
def test_a_reply_never_lands_off_the_screen(browser, size):
    """The second size is what a phone's keyboard leaves."""
    viewport = dict(zip(("width", "height"), size, strict=True))
    page, _ = opened(browser, "house --ask root.split --ask L.weight", viewport=viewport)
    reply = page.get_by_role("status")
    for wrong, right in [("Size < 950", "Size < 1050"), ("15.5", "-15.5")]:
        for text in ("banana", wrong, "?", right):
            page.get_by_label("Your answer").fill(text)
            page.evaluate("scrollTo(0, 0)")
            page.keyboard.press("Enter")
            said = page.locator(".clue:visible").last if text == "?" else reply
            expect(said).to_be_in_viewport(ratio=0.99, timeout=500)
        page.reload()
        expect(reply).to_be_in_viewport(ratio=0.99)
        page.get_by_role("button", name="Next").click()
    expect(page.locator("#score")).to_be_in_viewport(ratio=0.99)


def numbers_to_try(exercise, key, dice):
    judge, step = exercise.exam.judge, exercise.steps.step(key)
    right = float(step.value)
    slipped = [*judge.slip_values(step).values(), *list(judge.pair_values(step).values())[:3]]
    for value in [right, right, *dice.sample(slipped, min(len(slipped), 5))]:
        yield f"{value:.{dice.choice([0, 1, 2, 2, 4, 9])}f}"
    yield f"{right + dice.uniform(-0.05, 0.05):.2f}".replace(".", dice.choice(".,"))
    yield f"{right * dice.uniform(-2, 2):.3f}"
    yield dice.choice(
        [f"{right * 3:.3f}/3", f"({abs(right):.2f})", f"{right:.1%}", f"x = {right:.2f}... (left)"]
    )
    yield dice.choice(
        ["", "what", "9^9^9", "1/0", "26 1/3", "2(3+4)²", "1,962", "1 200", "5-", "ln 2", "1e2"]
    )


def splits_to_try(exercise, key, dice):
    yield from ("none", "yes", "No", "banana", "950", "21", "outlook", "Wind")
    for column in exercise.steps.data.features * 6:
        cell = dice.choice([cell for cell in column.cells() if cell is not None])
        sign = dice.choice(["=", " != "] if column.levels else ["<", " <= ", " > ", ">="])
        value = cell if column.levels else cell + dice.choice([0, 0.5, -1])
        ending = dice.choice(["", "", ", missing left", " missing goes right"])
        yield f"{dice.choice([column.name, column.name.upper()])}{sign}{value}{ending}"


@pytest.mark.parametrize(
    ("problem", "options", "iteration"),
    [
        ("house", {"eta": 0.3}, 2),
        ("house", {"algo": "gb"}, 1),
        ("picnic", {"depth": 2}, 1),
        ("dosage", {"gamma": 130}, 1),
        ("strict.yaml", {}, 1),
        ("weather", {}, 1),
    ],
)
def test_the_page_and_the_terminal_give_the_same_verdict(browser, problem, options, iteration):
    write("strict.yaml", "data: {x: [1, 2, 3], y: [0.5, 2, 7]}\ntolerance: {rel: 0.01}")
    options = parse_options(options)
    tutor = tutor_for(start(problem, options), False, iteration, (), in_full=True)
    dice = random.Random(0)
    exercise, tried = tutor.exercise, []
    keys = cells_of(exercise)
    for number, key in enumerate(keys):
        kind = splits_to_try if key.field in ("split", "pruned") else numbers_to_try
        tried += [(number, text) for text in kind(exercise, key, dice) if text]
    flags = " ".join(as_flags(options))
    page, _ = opened(browser, f"{problem} --all --iteration {iteration} {flags}")
    in_page = page.evaluate(JUDGE_CELLS, tried)
    assert len(tried) > 150
    assert {"correct", "wrong", "unreadable"} <= {outcome["verdict"] for outcome in in_page}
    for (number, text), outcome in zip(tried, in_page, strict=True):
        item = exercise.judge(keys[number], text)
        verdict = outcome_of(item)
        assert (outcome["verdict"], outcome["reply"]) == (verdict, tutor.reply(item)), (
            item.key,
            text,
        )
