import pytest

from gbexplain.readers.yaml_text import parse_yaml
from tests.shell import as_json, attempt, refusal, write

DATA = "data: {Age: [8, 12, 14], IQ: [20, 34, 38]}\n"


def run(content, flags=""):
    return as_json(f"run {write('p/p.yaml', content)} {flags}")


@pytest.mark.parametrize(
    "content",
    [
        DATA,
        DATA.encode("utf-16"),
        "---\r\ndata:\r\n  Age: ['8', 12.0, 1.4e1]\r\n  IQ:\r\n  - 20\r\n  - 34\r\n  - 38\r\n",
        "data:\n- {Age: 8, IQ: 20}\n- {IQ: 34, Age: 12}\n- {Age: 14, IQ: 38}\n",
        "data:\n- [Age, IQ]\n- [8, 20]\n- [12, 34]\n- [14, 38]\n",
        "data: {Age: [8,12, 14], IQ: [20,34,38]}",
        f"```yaml\n{DATA}```\n".replace(" ", "\xa0"),
        "data: beside.csv\n",
    ],
)
def test_ways_to_give_the_data(content):
    write("p/beside.csv", "Age,IQ\n8,20\n12,34\n14,38\n")
    assert run(content)["data"]["columns"] == {"Age": [8, 12, 14], "IQ": [20, 34, 38]}


def test_values_are_what_the_author_meant():
    trace = run(
        "data: {land: [no, se], x: [010, 1e-3], y: [3, 4]}\nsettings: {Learning-Rate: 1e-3}"
    )
    assert trace["data"]["columns"] == {"land": ["no", "se"], "x": [10, 0.001], "y": [3, 4]}
    assert trace["settings"]["eta"] == 0.001


def test_flags_win_over_the_file_and_the_file_over_a_preset():
    settings = run(DATA + "settings: {eta: 0.5, gamma: 2}", "--like xgboost --gamma 3")["settings"]
    assert [settings[name] for name in ("gamma", "eta", "depth", "iterations")] == [3, 0.5, 6, 3]


def test_a_setting_that_the_algorithm_lacks():
    assert "The file's gamma is dropped" in attempt("run iq --algo gb").err
    assert "--lambda belongs to xgb" in refusal("run iq --algo gb --lambda 1")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (DATA + "settings:\n  eta: 1\n  eta: 2\n", "line 4: the key 'eta' is given twice"),
        (DATA + "settings: {eta: 1, learning_rate: 2}", "given twice"),
        ("data:\n  x: &a [1, 2]\n  y: *a\n", "line 3: aliases"),
        (
            DATA + "settings: {lamda: 1}",
            "line 2: there is no setting 'lamda'. Did you mean 'lambda'?",
        ),
        (DATA + "setings: {}", "Did you mean 'settings'?"),
        (DATA + "eta: 0.3", "belongs under 'settings:'"),
        (DATA + "settings: {eta: .nan}", "line 2: eta must be a finite number"),
        ("data:\n\tx: [1]", "line 2: this is not valid YAML: indent with spaces"),
        ("data: {x: [1, 2], y: [1]}", "column 'y' has 1 values, but 'x' has 2"),
        ("data:\n  x: [1, 2, 3]\n  y: [1, 2O, 3]", "line 3, column y: '2O'"),
        ("data:\n- {Age: 8, IQ: 2}\n- {Agee: 9, IQ: 3}\n- {Age: 7, IQ: 4}", "line 3"),
        ("data: " + "[" * 60 + "]" * 60, "levels of nesting"),
        ("data: " + "[" * 5000, "nesting"),
        (
            "title: é\ndata:\n  x: [1,200, 1,500]\n  y: [3,000, 4,000]",
            "line 3, column x: 1,200 may",
        ),
        ("data:\n  x: [1,5, 2,5]\n  y: [3, 4]", "1,5 may be one number or two"),
        ("target: y\ntitle:mine\n" + DATA, "line 2: this is not valid YAML: a key needs a colon"),
        ("title: nothing", "has no data"),
    ],
)
def test_a_message_names_the_cause(content, cause):
    assert cause in refusal(f"run {write('p.yaml', content)}")


@pytest.mark.parametrize("is_compiled", [True, False])
def test_a_question_mark_is_text_with_or_without_the_compiled_parser(is_compiled, monkeypatch):
    if not is_compiled:  # as in a browser
        monkeypatch.delattr("yaml.CBaseLoader", raising=False)
    text = "a: {text: Why? Say why ?, points: 1}\nb: [1, ?, 'x?']\n? c\n: what?"
    assert parse_yaml(text, "") == {
        "a": {"text": "Why? Say why ?", "points": "1"},
        "b": ["1", "?", "x?"],
        "c": "what?",
    }
