import json

import pytest

from gbexplain.libraries import loading
from tests import agreement
from tests.shell import as_json, attempt, prose, refusal, write


@pytest.mark.parametrize(("algo", "like"), agreement.RUNS)
@pytest.mark.parametrize("seed", range(25))
def test_random_tables_show_no_difference(seed, algo, like):
    assert agreement.verify_findings(seed, algo, like)["difference"] == 0


@pytest.mark.parametrize(
    ("flags", "library", "departures"),
    [
        ("house", "xgboost", []),
        ("house --like xgboost --max-leaves 3", "xgboost", []),
        ("iq --lambda 1", "xgboost", []),
        ("iris --depth 2", "xgboost", ["softmax_hessian"]),
        ("picnic", "xgboost", ["one_hot"]),
        ("house --algo gb", "sklearn", []),
        ("rent --loss absolute", "sklearn", ["medians"]),
    ],
)
def test_the_examples(flags, library, departures):
    verdict = as_json(f"verify {flags}")
    assert (verdict["agrees"], verdict["differences"]) == (True, [])
    assert (verdict["library"], verdict["departures"]) == (library, departures)


def test_a_tie_broken_the_other_way_is_shown_with_its_gains():
    # x < 1.5 and x < 3.5 both gain 1/2 + 1/4, and XGBoost's exact method scans downwards.
    write("t.csv", "x,y\n1,0\n2,2\n3,2\n4,0\n")
    page = prose("verify t.csv -n 1")
    assert "our split is x < 1.5 and XGBoost's is x < 3.5" in page
    assert "0.75 and 0.75. That is a tie." in page


@pytest.mark.parametrize("algo", ["xgb", "gb"])
@pytest.mark.parametrize(
    ("path", "field", "factor", "what"),
    [
        ("L", "value", 1.001, "leaf"),
        ("L", "cover", 1.001, "cover"),
        ("root", "gain", 1.001, "gain"),
        ("root", "threshold", 1.001, "threshold"),
        ("root", "threshold", 0.9, "split"),
    ],
)
def test_a_wrong_number_is_a_difference(algo, path, field, factor, what, monkeypatch):
    def spoiled(model, read=loading.load_model):
        saved = read(model)
        name = {"cover": "H"}.get(field, field)
        getattr(saved.forest, name)[dict(saved.forest.nodes(0))[path]] *= factor
        return saved

    monkeypatch.setattr(loading, "load_model", spoiled)
    outcome = attempt(f"verify house --algo {algo} --json")
    first = json.loads(outcome.out)["differences"][0]
    assert (outcome.status, first["what"], first["iteration"], first["node"]) == (1, what, 1, path)
    assert "They differ." in attempt(f"verify house --algo {algo}").out


@pytest.mark.parametrize("flags", ["--min-leaf 2", "--max-leaves 3", "--force Size<950"])
def test_a_setting_that_the_library_would_ignore(flags):
    assert "verify cannot compare this run" in refusal(f"verify house {flags}")
