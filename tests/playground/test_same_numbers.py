"""The page holds what the command that it shows would print."""

import html
import json
import re
import subprocess
import sys
from urllib.parse import urlencode

import pytest

from gbexplain.problem.options import METHODS
from tests.playgrounds import ask, keyed_numbers, seeded_link, shown, words_in
from tests.shell import as_json, output, write

every_problem = pytest.mark.parametrize(
    ("method", "seed"), [(method, seed) for seed in range(12) for method in METHODS]
)


def typed(command):
    return command.removeprefix("gbexplain ")


def forces_in(lesson):
    buttons = re.findall(r'data-force="([^"]*)" aria-label="Force ([^"]*)"', lesson)
    return {html.unescape(value): html.unescape(split) for value, split in buttons}


@every_problem
def test_the_lesson_and_its_files_are_the_command_lines(method, seed):
    link, table = seeded_link(method, seed)
    write("t.csv", table)
    link += "&iteration=2"
    page = shown(link)
    command = typed(page["commands"]["run"])
    report = output(f"{command} --format html")
    assert ask("save", link, command="run", format="html")["text"] == report
    assert ask("save", link, command="run", format="json")["text"] == output(f"{command} --json")
    numbers = keyed_numbers(page["html"]["lesson"])
    assert len(numbers) > 5
    assert numbers <= keyed_numbers(output(f"{command} --show {page['iteration']} --format html"))


@every_problem
def test_numbers_open_down_to_the_cells(method, seed):
    link, table = seeded_link(method, seed)
    write("t.csv", table)
    page = shown(link + "&iteration=2")
    keys = sorted({key for place in page["html"].values() for key, _ in keyed_numbers(place)})
    waiting = keys[seed % 9 :: 9]
    seen = set(waiting)
    while waiting and len(seen) < 120:
        key = waiting.pop()
        line = ask("number", link, key=key)["html"]
        assert words_in(line).replace(" ", "").startswith(key.replace(" ", ""))
        inputs = {each for each, _ in keyed_numbers(line)} - seen
        seen |= inputs
        waiting += sorted(inputs)
    assert any(key.startswith("data.") for key in seen)


@every_problem
def test_a_forced_candidate_becomes_the_split(method, seed):
    link, _ = seeded_link(method, seed)
    page = shown(link + "&iteration=2")
    link += f"&iteration={page['iteration']}"  # the run may have stopped after the first
    buttons = list(forces_in(page["html"]["lesson"]).items())
    for value, split in buttons[seed % 5 :: 5]:
        forced = f"{link}&{urlencode({'force': json.loads(value)}, doseq=True)}"
        said = words_in(shown(forced)["html"]["lesson"]).replace("“No split”", "no split")
        assert f"{split} is forced".replace(" ", "") in said.replace(" ", "")


def test_forcing_the_lessons_split_gives_the_lessons_numbers():
    buttons = forces_in(shown("data=house.csv")["html"]["lesson"])
    assert set(buttons.values()) == {
        *("Size < 850", "Size < 950", "Size < 1150", "Beds < 2.5", "Beds < 3.5")
    }
    numbers = keyed_numbers(shown({"data": "house.csv", "force": "Size < 950"})["html"]["lesson"])
    assert {("iteration1.L.weight", "−19.33"), ("iteration1.R.weight", "14.50")} <= numbers


def test_a_new_split_replaces_those_forced_at_and_below_it_and_keeps_the_rest():
    force = ["Size<1050", "1.L:Size<850", "2.root:Beds<3.5"]
    lesson = shown({"data": "house.csv", "depth": 2, "force": force})["html"]["lesson"]
    lists = list(map(json.loads, forces_in(lesson)))
    assert ["2.root:Beds<3.5", "Size < 950"] in lists
    assert ["Size<1050", "2.root:Beds<3.5", "1.L:Size < 950"] in lists


@pytest.mark.parametrize(
    "link",
    [
        "data=house.csv&max_bin=2&depth=2",  # an empty bin
        "data=weather.yaml&criterion=gini&fractions=true&holdout=0.3",  # exact counts
        "data=picnic.yaml&algo=adaboost",  # the empty side of "no split"
        "data=noisy.yaml&algo=forest&fractions=true&iterations=1&depth=1",  # a long exact sum
    ],
)
def test_every_number_opens(link):
    for key, _ in keyed_numbers(shown(link)["html"]["lesson"]):
        assert "html" in ask("number", link, key=key), key


def test_a_long_sum_lists_every_term():
    link = "data=noisy.yaml"
    assert 'data-terms="0"' in ask("number", link, key="base")["html"]
    first = ask("number", link, key="base", terms=0)["html"]
    rest = ask("number", link, key="base", terms=25)["html"]
    assert 'data-terms="25"' in first
    assert "data-terms" not in rest
    terms = keyed_numbers(first) | keyed_numbers(rest)
    trace = as_json("run noisy.yaml")
    assert {key for key, _ in terms} == {f"data.Sales.{each}" for each in trace["data"]["ids"]}
    assert sum(float(text) for _, text in terms) / 28 == pytest.approx(trace["base"][0])


def test_a_rows_three_answers_are_the_commands():
    state = {"data": "house.csv", "tab": "row", "row.Size": "1000", "row.Beds": "3", "goal": "170"}
    page = shown(state)
    assert list(page["commands"]) == ["predict", "shap", "whatif"]
    for name, command in page["commands"].items():
        saved = ask("save", state, command=name, format="json")["text"]
        assert saved == output(f"{typed(command)} --json")
    assert "142.89" in words_in(page["html"]["lesson"])
    for key, _ in keyed_numbers(page["html"]["lesson"]):
        assert "html" in ask("number", state, key=key)


def test_a_rows_names_may_hold_commas_and_equals_signs():
    table = '"Size, m2",sky=sun,y\n1,0,10\n2,1,20\n3,0,60\n'
    write("t.csv", table)
    state = {"data": "t.csv", "text.t.csv": table, "tab": "row", "lambda": 0, "iterations": 1}
    command = shown(state | {"row.Size, m2": "3", "row.sky=sun": "1"})["commands"]["predict"]
    assert as_json(typed(command))["rows"][0]["prediction"] == 60


def test_the_first_page_loads_no_reader_of_models():
    code = (
        "import sys; from gbexplain.playground.respond import respond;"
        """respond('{"do": "view", "state": "data=house.csv"}'); print(*sys.modules)"""
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    loaded = set(done.stdout.split())
    assert "gbexplain.playground.view" in loaded
    assert not loaded & {"gbexplain.libraries.loading", "pydantic", "python_calamine"}


def test_my_number_is_different():
    page = shown("data=house.csv&got=-20.67&key=iteration1.L.weight")
    assert "λ" in words_in(page["html"]["why"])
    assert as_json(typed(page["commands"]["why"]))["matches"][0]["slip"] == "forgot-lambda"


def test_practice_is_marked_as_in_the_terminal():
    lines = ["hint", "1 2", "-34 -24 -4 16 47", "46", "back", "skip"]
    terminal = " ".join(output("practice house.csv", "\n".join(lines).encode()).split())
    for count in (2, len(lines), 3):  # going on, and then going back
        page = shown({"data": "house.csv", "tab": "practice", "typed": lines[:count]})
        assert page["html"]["lesson"].count('class="typed"') == count
    page = shown({"data": "house.csv", "tab": "practice", "typed": lines})
    replies = re.findall(r'<p class="(?:plain|warning)">([^<]*)</p>', page["html"]["lesson"])
    assert "Right." in replies
    assert all(html.unescape(reply) in terminal for reply in replies)
    assert page["takes_answers"]
    assert set(page["html"]) == {"lesson"}  # a picture would give answers away


def test_practice_ends_with_the_score():
    page = shown(
        {"data": "house.csv", "tab": "practice", "typed": ["-34 -24 -4 16 46", *["skip"] * 20]}
    )
    assert "Score: 1 of 10 right at the first try." in words_in(page["html"]["lesson"])
    assert not page["takes_answers"]
