"""What comes in from a visitor: dropped files, and links that anyone may have written."""

import base64
import io
import json
from pathlib import Path
from urllib.parse import parse_qsl

import openpyxl
import pytest

from gbexplain.playground.respond import respond
from gbexplain.playground.sheet import as_edited, sheet_of
from gbexplain.playground.state import State
from gbexplain.readers import files, read_source
from tests.playgrounds import ask, keyed_numbers, shown, words_in
from tests.shell import REPOSITORY, as_json, output, write

HOUSES = (REPOSITORY / "gbexplain/datasets/house.csv").read_text()
SAMPLES = REPOSITORY / "tests/formats/v1"
WORKED = ("iteration1.root.gain", "2242.33")


def workbook():
    book = openpyxl.Workbook()
    for line in HOUSES.splitlines():
        book.active.append([int(x) if x.isdigit() else x for x in line.split(",")])
    book.create_sheet("Salaries").append(["private"])
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


@pytest.fixture(scope="module")
def model():
    import pandas
    import xgboost

    table = pandas.read_csv(io.StringIO(HOUSES))
    fitted = xgboost.XGBRegressor(n_estimators=2).fit(table[["Size", "Beds"]], table["Price"])
    expected = float(fitted.predict(table[["Size", "Beds"]])[2])
    return bytes(fitted.get_booster().save_raw("json")), expected


def dropped(link, contents, already=None):
    """The reply, and the state's fields. A file's number is its name."""
    held = {
        x: base64.b64encode(content).decode() for x, content in (contents | (already or {})).items()
    }
    request = {"do": "drop", "state": link, "held": held, "numbers": {x: x for x in contents}}
    request["sizes"] = {name: len(content) for name, content in contents.items()}
    reply = json.loads(respond(json.dumps(request)))
    return reply.get("refusal") or {x: v for x, v in parse_qsl(reply["state"]) if x != "v"}


def test_a_new_table_keeps_the_method_and_drops_what_was_about_the_old_one():
    link = "data=house.csv&algo=gb&eta=0.5&target=Beds&force=Size<950&iteration=2"
    assert dropped(link, {"t.csv": b"x,y\n1,2\n"}) == {
        **{"algo": "gb", "eta": "0.5", "data": "t.csv", "held.t.csv": "t.csv"}
    }


def test_a_dropped_model_opens_on_a_row(model):
    content, expected = model
    state = dropped("data=house.csv&lambda=3", {"m.json": content})
    assert state == {"model": "m.json", "tab": "row", "held.m.json": "m.json"}
    state = {"model": "m.json", "tab": "row", "row.Size": "1000", "row.Beds": "3", "goal": "170"}
    page = shown(state, {"m.json": content})
    assert [field["name"] for field in page["row"]] == ["Size", "Beds"]
    saved = json.loads(
        ask("save", state, {"m.json": content}, command="predict", format="json")["text"]
    )
    assert saved["rows"][0]["prediction"] == pytest.approx(expected)
    said = words_in(page["html"]["lesson"])
    assert all(x in said for x in ("Its path", "What each feature added", "What would change it"))
    for key, _ in keyed_numbers(page["html"]["lesson"]):
        assert "html" in ask("number", state, {"m.json": content}, key=key)


def test_a_model_with_its_table_shows_its_candidates_but_forces_none(model):
    both = {"m.json": model[0], "t.csv": HOUSES.encode()}
    state = dropped("model=m.json&held.m.json=m.json", {"t.csv": both["t.csv"]}, already=both)
    assert (state["model"], state["data"]) == ("m.json", "t.csv")
    page = shown("model=m.json&data=t.csv", both)
    assert "is the split in the model" in words_in(page["html"]["lesson"])
    assert "data-force" not in page["html"]["lesson"]
    assert not [each for each in page["controls"] if each["place"] == "knobs"]


def test_a_trace_is_a_table_and_a_pickle_is_refused_as_a_model():
    assert "data" in dropped("", {"trace.json": (SAMPLES / "trace.json").read_bytes()})
    assert "model" in dropped("", {"m.pkl": b"\x80\x04N."})
    assert (
        "never opened" in ask("view", "model=m.pkl", {"m.pkl": b"\x80\x04N."})["fault"]["message"]
    )


def test_a_problems_own_table_may_follow_it():
    problem = {"p.yaml": b"data: tables/t.csv\nsettings: {eta: 0.5}\n"}
    assert "Drop it on the page too" in ask("view", "data=p.yaml", problem)["fault"]["message"]
    other = dropped("data=p.yaml&held.p.yaml=p.yaml", {"csv": b"x,y"}, already=problem)
    assert other["data"] == "csv"
    table = {"t.csv": HOUSES.encode()}
    assert dropped("data=p.yaml&held.p.yaml=p.yaml", table, already=problem)["data"] == "p.yaml"
    assert WORKED in keyed_numbers(shown("data=p.yaml", problem | table)["html"]["lesson"])


@pytest.mark.parametrize(
    "state",
    [
        {"data": "{path}"},
        {"data": "secret.csv"},
        {"data": "-"},
        {"data": "house.csv", "test": "{path}"},
        {"model": "{path}"},
        {"data": "p.yaml", "text.p.yaml": "data: {path}"},
        {"data": "p.yaml", "text.p.yaml": "data: secret.csv"},
        {"data": "p.json", "text.p.json": '{"data": "{path}"}'},
        {
            "data": "p.yaml",
            "text.p.yaml": "data: {x: [1, 2]}\nsettings: {model: {path}}".replace(
                "{model: {path}}", "\n  model: {path}"
            ),
        },
    ],
)
def test_no_path_that_a_link_names_is_opened(state):
    path = Path(write("secret.csv", HOUSES)).resolve()
    reply = ask("view", {name: x.replace("{path}", str(path)) for name, x in state.items()})
    assert "has not been opened here" in reply["fault"]["message"]


def test_a_file_beside_the_server_does_not_replace_an_example():
    write("house.csv", "secret,y\n1,2\n3,4\n")
    assert WORKED in keyed_numbers(shown("data=house.csv&digits=2")["html"]["lesson"])


@pytest.mark.parametrize(
    ("state", "message"),
    [
        ("data=house.csv&lamda=2", "there is no setting 'lamda'. Did you mean 'lambda'?"),
        ("data=house.csv&learning_rate=2", "'learning_rate' is written 'eta'"),
        ("v=2&data=house.csv", "newer gbexplain"),
        ("data=house.csv&held.house.csv=7", "house.csv is too large to travel in a link"),
    ],
)
def test_a_link_that_cannot_be_followed_says_why(state, message):
    assert message in ask("view", state)["fault"]["message"]


@pytest.mark.parametrize("field", ["iteration=-3", "iteration=²", "across=No", "up=Size", "tab=x"])
def test_a_stray_choice_of_what_to_show_falls_back(field):
    assert WORKED in keyed_numbers(shown(f"data=house.csv&{field}")["html"]["lesson"])


def test_every_stored_link_still_opens():
    for line in (REPOSITORY / "tests/formats/links-v1.txt").read_text().splitlines():
        link, expected = line.split(" ", 1)
        assert expected in words_in("".join(shown(link)["html"].values()))


def test_a_small_file_travels_in_the_link_whatever_its_encoding():
    content = HOUSES.replace("Size", "Größe").encode("cp1252")
    page = shown("data=t.csv&lambda=2", {"t.csv": content})
    assert page["is_link_whole"]
    assert shown(page["link"])["html"] == page["html"]


def test_a_spreadsheets_link_holds_its_cells_and_no_other_sheet():
    page = shown("data=t.xlsx", {"t.xlsx": workbook()})
    assert dict(parse_qsl(page["link"]))["text.my-table.csv"] == HOUSES
    assert "private" not in page["link"]
    assert WORKED in keyed_numbers(shown(page["link"])["html"]["lesson"])


def test_a_larger_file_is_left_out_of_the_link_and_can_be_opened_again():
    content = ("x,y\n" + "".join(f"{i},{i % 7}\n" for i in range(3000))).encode()
    page = shown("data=t.csv&depth=2", {"t.csv": content})
    assert (page["is_link_whole"], len(page["link"]) < 100) == (False, True)
    assert (
        dropped("data=t.csv&depth=2&target=x&held.t.csv=gone", {"t.csv": content})["target"] == "x"
    )


def test_a_table_too_large_is_refused_with_the_command():
    content = ("x,y\n" + "1,2\n" * 20_001).encode()
    reply = ask("view", "data=big one.csv", {"big one.csv": content})
    assert reply["fault"]["message"].endswith("gbexplain run 'big one.csv' -o report.html")
    assert "20,000 rows" in reply["fault"]["message"]
    assert reply["sheet"] is None
    refused = ask("drop", "", numbers={}, sizes={"huge.csv": 10**9})["refusal"]
    assert "10 MB" in refused


TABLES = {
    "commas.csv": "Gewicht;Preis\n1,200;3,5\n2,500;4\n3,750;9,25\n",
    "thousands.csv": 'Size,Price\n"1,200",3.5\n"2,500",4\n"3,750",9\n',
    "tabs.tsv": "Size\tPrice\n1,5\t3\n2,5\t4\n3,25\t9\n",
    "titled.csv": "Sales in May\n\nx,y\n1,$5\n2,$7\n3,$12\nTotal,$24\n",
    "headless.csv": "1,5\n2,7\n3,12\n",
    "r.csv": '"x","y"\n"a",1,5\n"b",2,7\n"c",3,12\n',
    "quotes.csv": 'Town,y\n"A, B",1\n"say ""hi""",5\n"x;y",9\n',
    "spaces.txt": "x y\n1 5\n2 7\n3 12\n",
    "kinds.arff": "@relation r\n@attribute a {1,2}\n@attribute y numeric\n@data\n1,5\n2,7\n1,6\n",
}
EXAMPLES = [name for name in files.examples() if "answers" not in name]


@pytest.mark.parametrize("name", [*TABLES, *EXAMPLES, "trace.json", "trace-held-out.json"])
def test_starting_to_edit_changes_no_number(name):
    if name not in EXAMPLES:
        write(name, TABLES.get(name) or (SAMPLES / name).read_bytes())
    state = State((("data", name),), {})
    edited = as_edited(state, sheet_of(state, read_source(name, {})))
    write("my-table.csv", edited.get("text.my-table.csv"))
    command = shown(edited.link)["commands"]["run"].removeprefix("gbexplain ")
    assert as_json(command)["iterations"] == as_json(f"run {name}")["iterations"]
    again = ask("view", edited.link)["sheet"]
    assert (
        as_edited(edited, type(sheet_of(state, read_source(name, {})))(**again)).files()
        == edited.files()
    )


@pytest.mark.parametrize("link", ["data=dosage-class&no_force=true", "data=p.yaml&target=x"])
def test_an_edit_brings_back_no_setting_that_was_put_aside(link):
    problem = b"target: y\ndata: {x: [1, 2, 9], y: [5, 6, 8]}\nsettings: {base: 100}"
    state = State.of(link + "&held.p.yaml=1", {"1": problem})
    with files.only(state.files()):
        edited = as_edited(state, sheet_of(state, read_source(state.get("data"), {})))
    traces = [
        json.loads(ask("save", each, {"p.yaml": problem}, command="run", format="json")["text"])
        for each in (link, edited.without_file("p.yaml").link)
    ]
    assert traces[0]["iterations"] == traces[1]["iterations"]


def test_users_text_stays_text():
    name = "<img src=x onerror=alert(1)>"
    table = f'"{name}",y\n"</script><b>",1\n"&amp;",5\n"</script><b>",2\n'
    state = {"data": "<b>.csv", "text.<b>.csv": table, "got": "<b>", "typed": "<b>", "goal": "<b>"}
    for tab in ("", "row", "practice"):
        for place in shown(state | {"tab": tab}, before="data=house.csv")["html"].values():
            assert not any(tag in place for tag in ("<img", "</script", "<b>&", "<b><", "<b>."))
    assert name in words_in(shown(state)["html"]["lesson"])
    write("<b>.csv", table)
    assert output(shown(state)["commands"]["run"].removeprefix("gbexplain "))
