"""What a slip costs, and that what was stored before it had a price is marked as it was."""

import shutil
from pathlib import Path

import pytest

from tests.shell import as_json, output, prose, refusal, write

OLD = Path(__file__).parent.parent / "formats/v1"
PROBLEM = """
data: {Size: [800, 900, 1000, 1100, 1200], Price: [120, 130, 150, 170, 200]}
settings: {eta: 0.5, iterations: 2}
ask: {L.weight: 1, iteration1.predictions: 2, iteration2.gradients: 5}
"""
# The leaves are −62/4 and 62/3. With no η, 154 becomes 138.5 and 174.67.
NO_ETA = """
L.weight: -15.5
iteration1.predictions: [138.5, 138.5, 138.5, 174.67, 174.67]
iteration2.gradients: [18.5, 8.5, -11.5, 4.67, -25.33]
"""


def score(data, answers):
    return as_json(f"grade {data} {write('mine.yaml', answers)}")["students"][0]["score"]


@pytest.mark.parametrize(
    ("line", "cost"),
    [
        ("", 0.4 + 4 * 0.2),
        ("slip_cost: 1", 2),
        ("slip_cost: 0.25", 0.5),
        ("slip_cost: 0", 0),
        ("slip_cost: {repeats: 0}", 0.4),
    ],
)
def test_forgetting_eta_costs_a_share_of_its_question_and_nothing_later(line, cost):
    write("p.yaml", PROBLEM + line)
    output("run p.yaml -o trace.json")
    output("worksheet p.yaml -o hw")
    for data in ("p.yaml", "trace.json", "hw"):
        assert score(data, NO_ETA) == pytest.approx(8 - cost)


def test_only_a_named_slip_earns_a_part():
    write("p.yaml", PROBLEM + "slip_cost: 0.25")
    assert score("p.yaml", "L.weight: -62/3") == 0.75
    assert score("p.yaml", "L.weight: -77.77") == 0
    assert score("p.yaml", "iteration1.predictions: [154, 154, 154, 154, 154]") == 0
    output("worksheet p.yaml -o hw --format moodle")
    assert "%75%-20.666667" in Path("hw/teacher/moodle.xml").read_text(encoding="utf-8")


def test_the_page_says_what_the_repeats_cost():
    page = prose(f"grade {write('p.yaml', PROBLEM)} {write('mine.yaml', NO_ETA)}")
    assert "Score: 6.8 of 8." in page
    assert "full credit, except in the question where the slip was first made" in page


@pytest.mark.parametrize("cost", ["2", "-1", "half", "[1]", "{frist: 1}", "{first: [1]}"])
def test_a_price_that_is_no_share(cost):
    write("p.yaml", f"{PROBLEM}slip_cost: {cost}")
    assert "slip_cost" in refusal("run p.yaml")


def test_an_old_trace_keeps_its_price():
    # Residuals in place of gradients: the first of five cells, which share 2 points.
    assert score(OLD / "trace.json", "iteration1.gradients: [-35, -25, -10, 15, 55]") == 1.6
    assert score(OLD / "problem.yaml", "iteration1.gradients: [-35, -25, -10, 15, 55]") == 0.8


@pytest.mark.parametrize(("folder", "student"), [("worksheet", "v1"), ("0.2.0/worksheet", "s01")])
def test_an_old_folder_keeps_its_price(folder, student):
    shutil.copytree(OLD / folder, "hw")
    items = as_json(f"grade hw {write('s.yaml', f'student: {student}')}")["students"][0]["items"]
    cells = [item for item in items if "predictions" in item["key"]]
    slipped = "".join(f"{item['key']}: {-item['expected']}\n" for item in cells)
    assert score("hw", f"student: {student}\n{slipped}") == pytest.approx(
        4 * cells[0]["max_points"]
    )


def test_making_a_worksheet_again_keeps_its_price_unless_one_is_given():
    output(f"worksheet {write('p.yaml', PROBLEM + 'slip_cost: {repeats: 0}')} -o hw")
    output(f"worksheet {write('p.yaml', PROBLEM)} -o hw --overwrite")
    assert score("hw", NO_ETA) == 7.6
    output(f"worksheet {write('p.yaml', PROBLEM + 'slip_cost: 1')} -o hw --overwrite")
    assert score("hw", NO_ETA) == 6
