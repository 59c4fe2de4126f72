"""The tutor in a terminal."""

import json
import os
import re
import select
import signal
import subprocess
import sys
import time

import pytest

from tests.shell import as_json, attempt, output, refusal, write

# The house lesson's first iteration, in the order in which it is asked.
HOUSE = """-34 -24 -4 16 46
34, 24, 4, -16, -46
1121.33
841
1962.33
Size<1050
-15.5
20.67
[138.5, 138.5, 138.5, 174.67, 174.67]
1210.31"""
EVERY_STEP = """154 -34 -24 -4 16 46 34 24 4 -16 -46 0 5 0 809.2 1962.33 2242.33 1481.2 1962.33
1481.2 Size<1050 62 3 961 -62 2 1281.33 -15.5 20.67 138.5 138.5 138.5 174.67 174.67 1210.31"""
BOOSTED = ["house", "house --algo gb", "dosage-class", "iris", "dosage --gamma 130"]
OTHER_METHODS = ["ten-points", "weather", "house --algo tree", "iris --algo tree"]
OTHER_METHODS += ["house --algo forest", "weather --algo forest --max-features 2"]


def dialogue(line, *typed):
    return " ".join(output(f"practice {line}", "\n".join(typed).encode()).split())


def read_until(terminal, *phrases):
    seen = b""
    while not any(phrase in seen for phrase in phrases):
        assert select.select([terminal], [], [], 30)[0], seen
        seen += os.read(terminal, 1000)
    return seen.decode()


def test_the_house_lesson_from_start_to_end():
    said = dialogue("house", *HOUSE.splitlines())
    assert said.count("Right.") == 10
    assert said.endswith("Score: 10 of 10 right at the first try.")


def test_every_step_of_it_a_number_at_a_time():
    said = dialogue("house --all", *EVERY_STEP.split())
    assert said.endswith("Score: 23 of 23 right at the first try.")
    assert "of 23" in dialogue("house.yaml --all")
    assert "Leave one of the two out" in refusal("practice house --all --ask base")


def questions(problem):
    return re.findall(r"(?:What is|Which split|Is) [^?]*\?", dialogue(problem, *["skip"] * 99))


@pytest.mark.parametrize("problem", [*BOOSTED, *OTHER_METHODS])
def test_about_ten_questions_and_none_twice(problem):
    asked = questions(problem)
    assert 8 <= len(asked) == len(set(asked)) <= 12
    assert "residual" in asked[0] or problem in OTHER_METHODS


@pytest.mark.parametrize("problem", ["house", "house --algo gb", "dosage-class"])
def test_all_repeats_none_either(problem):
    asked = questions(f"{problem} --all")
    assert len(asked) == len(set(asked)) > 20


@pytest.mark.parametrize("problem", ["house", "house --algo gb"])
def test_the_first_question_is_on_the_first_screen(problem):
    lines = output(f"practice {problem}", b"").splitlines()
    assert lines.index("> ") < 24
    assert max(map(len, lines)) <= 80


COLUMNS = [
    "-34,-24,-4,16,46",
    "−34, −24, −4, 16 and 46.",
    "-34\t-24\t-4\t16\t46",
    "-34; -24; -4; 16; 46;",
    "-34, -24,-4 16  46",
    "r = (-34, -24, -4, 16, 46)",
    "array([-34., -24.,  -4.,  16.,  46.])",
    "{-34 | -24 | -4 | 16 | 46}",
    "(-34), (-24), (-4), (16-0), (46-0)",
    "-34,0 -24,0 -4,0 16,0 46,0",
    "120 - 154, 130 - 154, 150 - 154, 170 - 154, 200 - 154",
    "r1 = -34, r2 = -24, r3 = -4, r4 = 16, r5 = 46",
]


@pytest.mark.parametrize("typed", COLUMNS)
def test_a_column_as_people_type_it(typed):
    assert dialogue("house --ask residuals", typed).endswith("1 of 1 right at the first try.")


def test_a_column_of_another_length_costs_no_try():
    said = dialogue("house --ask residuals", "-34 -24 16 46", "-34, x, -4, 16, 46", COLUMNS[0])
    assert "That is 4 numbers, not 5" in said
    assert "could not be read" in said
    assert said.endswith("1 of 1 right at the first try.")


@pytest.mark.parametrize("mended", [["-24, 16"], ["-24", "[16]"], [COLUMNS[0]]])
def test_the_wrong_rows_of_a_column_stay_open(mended):
    said = dialogue("house --ask residuals", "-34 24 -4 -16 46", *mended)
    assert "Row 2: 24 is F − y" in said
    assert "Rows still to answer: 2, 4." in said
    assert "Right. Row 1 r = 120 − 154 = −34" in said
    assert "Score: 0 of 1" in said


def test_back_asks_again_and_the_first_try_stands():
    typed = ["back", "skip", "back", "154", "-15.5"]
    outcome = attempt("practice house --ask base --ask L.weight --json", "\n".join(typed).encode())
    assert "This is the first question." in outcome.err
    assert re.findall(r"Question (\d)", outcome.err) == ["1", "2", "1", "2"]
    assert "Score: 1 of 2" in outcome.err
    assert json.loads(outcome.out)["students"][0]["score"] == 1


def test_fractions_are_shown_and_read():
    typed = HOUSE.replace("1121.33", "3364/3").replace("20.67", "20 2/3").replace("174.67", "524/3")
    said = dialogue("house --fractions", *typed.splitlines())
    assert "Given S_L = 3364/3, S_R = 841" in said
    assert "w_L = −31/2, w_R = 62/3" in said
    assert said.endswith("Score: 10 of 10 right at the first try.")
    assert "needs squared loss" in refusal("practice dosage-class --fractions")


def test_a_slip_is_named_without_the_value_and_asked_again():
    said = dialogue("house --ask L.weight", "-20.67")
    assert "you left out λ (forgot-lambda). Try again." in said
    assert "15.5" not in said
    assert said.endswith("gbexplain learn lambda")
    assert "Right." in dialogue("house --ask L.weight", "-20.67", "-62/4")


def test_three_hints_and_then_the_worked_line():
    _, idea, formula, numbers, last, skipped = dialogue(
        "house --ask L.weight", *"????", "skip"
    ).split("> ")
    assert "lowers the loss" in idea
    assert "w_L = −G_L / (H_L + λ)" in formula
    assert "w_L = −62 / (3 + 1)" in numbers
    assert "last hint" in last
    assert "15.5" not in idea + formula + numbers
    assert "w_L = −62 / (3 + 1) = −15.50" in skipped


def test_nonsense_costs_no_attempt():
    said = dialogue("house --ask base", "", "banana", "9^9^9", "\x1b[2J", "154")
    assert said.count("What is the base?") == 5
    assert "\x1b" not in said
    assert said.endswith("Score: 1 of 1 right at the first try.")


def test_the_json_is_that_of_grade_for_the_first_attempts():
    outcome = attempt("practice house.yaml --json", b"150\n154\n-34\nskip\nquit\n99")
    write("you.yaml", "base: 150\niteration1.residuals.1: -34")
    (ours,), (theirs,) = (
        json.loads(outcome.out)["students"],
        as_json("grade house.yaml you.yaml")["students"],
    )
    assert ours | {"source": ""} == theirs | {"source": ""}
    assert "Score: 0 of 2" in outcome.err


def test_fresh_numbers():
    def table(flags):
        return dialogue(f"house --fresh {flags}").partition("Given")[0]

    assert (
        table("--seed 1")
        == table("--seed 1")
        != table("--seed 2")
        != dialogue("house").partition("Given")[0]
    )
    drawn = attempt("practice house --fresh")
    assert table(re.search(r"--seed \d+", drawn.err)[0]) in " ".join(drawn.out.split())


@pytest.mark.parametrize(
    "problem",
    [
        "house --algo gb --iteration 2",
        "house --weight Beds --alpha 3",
        "dosage --gamma 150",
        "dosage-class",
        "picnic --depth 2 --algo gb",
        "rent --loss absolute",
        "rent --loss huber",
        "rent --loss quantile --like sklearn",
        "iris",
        "noisy --depth 1",
        "house --min-leaf 3",
        "house --fractions --fresh --seed 1 --iteration 2",
        "ten-points --fractions --iteration 2",
        "ten-points --stump gini --all",
        "picnic --all",
        "house --algo forest --iteration 2",
        "weather --algo forest --max-features 2",
        "weather --criterion gain-ratio --all",
        "weather --criterion gini --fractions",
        "house --algo tree --ccp-alpha 85",
    ],
)
def test_every_algorithm_and_loss_takes_the_answers_that_it_shows(problem):
    skipped = attempt(f"practice {problem} --json", b"?\n?\n?\nskip\n" * 400)
    items = json.loads(skipped.out)["students"][0]["items"]
    typed = [
        {True: "yes", False: "no"}[x] if isinstance(x, bool) else str(x)
        for x in (item["expected"] for item in items)
    ]
    assert len(typed) >= 8
    assert re.search(r"Score: (\d+) of \1 right at the first try.$", dialogue(problem, *typed))


def test_what_a_question_shows_is_enough_to_answer_it():
    said = dialogue("house --ask iteration2.R.weight")
    assert "3 150 138.5000 4 1100 3 170 174.6667 5 1200 4 200 174.6667 Given λ = 1." in said


def test_bad_input():
    assert "Did you mean" in refusal("practice house --ask L.wieght")
    assert "no iteration 9" in refusal("practice house --iteration 9")
    assert "practice.html" in refusal("practice house -o practice.md")
    assert "standard input" in refusal("practice -")
    assert "limit of 30" in refusal("practice iris -o practice.html")


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="It needs a pseudo-terminal.")
@pytest.mark.parametrize(("key", "status"), [("Ctrl-C", 130), ("Ctrl-D", 0)])
def test_in_a_real_terminal(key, status):
    ours, theirs = os.openpty()
    words = [sys.executable, "-m", "gbexplain", "practice", "house", "--all"]
    process = subprocess.Popen(words, stdin=theirs, stdout=theirs, stderr=theirs)
    read_until(ours, b"\n> ")
    os.write(ours, b"154\n")
    assert "Right." in read_until(ours, b"\n> ")
    time.sleep(1)  # readline misses a signal that comes just as its prompt is written
    process.send_signal(signal.SIGINT) if key == "Ctrl-C" else os.write(ours, b"\x04")
    assert process.wait(30) == status
    assert "Score: 1 of 1" in read_until(ours, b"Not reached")


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="It needs a pseudo-terminal.")
def test_the_arrow_keys_edit_an_answer():
    pytest.importorskip("readline")
    ours, theirs = os.openpty()
    words = [sys.executable, "-m", "gbexplain", "practice", "house", "--ask", "base"]
    process = subprocess.Popen(words, stdin=theirs, stdout=theirs, stderr=theirs)
    read_until(ours, b"\n> ")
    os.write(ours, b"14\x1b[D5\n")
    said = read_until(ours, b"Score: ", b"\n> ")
    os.write(ours, b"quit\n")
    assert process.wait(30) == 0
    assert "Right." in said


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("dosage-class --ask hessians.1", "0.1966"),  # from the odds as the base
        ("house --iteration 2 --ask gradients.1", "13.33"),  # from a first tree without λ
    ],
)
def test_no_slip_is_blamed_on_a_number_that_the_question_states(question, answer):
    assert "none of the usual slips gives it" in dialogue(question, answer)


def test_a_slip_goes_on_from_the_numbers_that_the_question_states():
    said = dialogue("house --iteration 2 --ask L.weight", "-27/2")
    assert "(forgot-lambda)" in said


@pytest.mark.parametrize(
    ("question", "rough", "right"),
    [
        ("dosage-class --ask hessians.1", "0.2", "0.25"),
        ("dosage-class --ask predictions.1", "0.3", "0.35"),
        ("dosage-class --ask predictions.1", "0.4", "0.3543"),
        ("house --ask R.weight", "21", "20.7"),
    ],
)
def test_too_few_digits_cost_no_try(question, rough, right):
    said = dialogue(question, rough, right)
    assert "give more digits" in said
    assert said.endswith("Score: 1 of 1 right at the first try.")


def test_a_residual_given_for_a_gradient():
    said = dialogue("house --ask gradients.1", "-34")
    assert "−34 is the residual in place of the gradient: the gradient is g = −r" in said


def test_a_key_takes_the_iteration_that_is_given():
    said = dialogue("house --iteration 2 --ask base --ask L.weight", "154")
    assert "What is the weight of node L in iteration 2?" in said
    assert "--iteration is 2" in refusal("practice house --iteration 2 --ask iteration1.L.weight")


def test_a_forced_split_is_not_asked_for_and_not_kept_for_new_numbers():
    said = dialogue("dosage-class", *["skip"] * 100)
    assert re.findall(r"Which split is made at ([\w ]+) in iteration", said) == ["node L"]
    assert "forces" not in dialogue("dosage-class --fresh --seed 3 --ask root.split")


@pytest.mark.parametrize(
    "problem", ["house --algo gb", "house --ask loss", "dosage-class", "iris", "iris --ask base"]
)
def test_no_formula_says_nothing(problem):
    said = output(f"practice {problem}", b"?\n?\nskip\n" * 100)
    hints = "".join(re.findall(r"> \?\n((?:(?!\n> ).)*)\n> skip", said, re.DOTALL))
    assert " = " in hints
    assert not re.search(r"  (\S.*) = \1$|F = F", hints, re.MULTILINE)


@pytest.mark.parametrize(
    ("question", "formulas"),
    [
        ("house --algo gb --ask root.split_sse", "Each node mean = Σr / n"),
        ("house --ask L.weight", "Each row g = F₀ − y G_L = Σg"),
        ("house --ask loss", "Each row F₁ = F₀ + η × w SSE = Σ(y − F₁)²"),
        ("dosage-class --ask loss", "L = −y × ln(p₁) − (1 − y) × ln(1 − p₁)"),
        ("iris --ask class[setosa].predictions.1", "= e^(F₁) / Σe^(F₁)"),
    ],
)
def test_the_formula_hint(question, formulas):
    assert formulas in dialogue(question, "?", "?")


@pytest.mark.parametrize(
    ("question", "stated"),
    [
        ("house --ask loss", "Node R in iteration 1 has the rows with Size ≥ 1050: IDs 4, 5."),
        ("house --ask L.H", "Node L in iteration 1 has the rows with Size < 1050: IDs 1, 2, 3."),
        ("dosage-class --ask predictions.1", "the rows with Dosage < 15 and Dosage < 5: ID 1."),
        ("dosage-class --ask predictions --ask loss", "ID y p"),
        ("picnic --ask loss", "Temp ≥ 20 (or missing)"),
        ("iris --ask base", "p₀ = 0.333333 (setosa), p₀ = 0.333333 (versicolor)"),
        ("weather --ask Sunny.impurity", "Outlook = Sunny: IDs D1, D2, D8, D9, D11."),
        (
            "weather --ask root.impurity --ask Sunny.gain",
            "D2 High No D8 High No D9 Normal Yes",
        ),
        ("iris --algo tree --ask root.impurity", "n(root, setosa) = 50, n(root) = 150"),
        ("ten-points", "─ 1 0 1 0.1 2 1 1 0.1 3 2 1 0.1 4 3 -1 0.1"),
        ("house --algo forest --ask iteration3.predictions.1", "not drawn, and goes to node L."),
        ("house --algo forest", "c is the number of draws."),
        ("ten-points --ask L.vote", "10 9 -1 0.1"),
        ("house.yaml --ask predict.new", "The row new has Size = 1000, Beds = 3."),
    ],
)
def test_a_question_says_where_the_rows_go_and_whose_its_numbers_are(question, stated):
    assert stated in dialogue(question, *["skip"] * 4)
