import re

import pytest

from gbexplain.narrate.lessons.topics import TOPICS
from tests.shell import as_json, output, prose


def runs(line):
    return as_json(f"compare {line}")["runs"]


def test_lambda_lowers_the_gain_until_gamma_prunes():
    page = prose("compare iq.yaml --vary lambda=0,1,10")
    # At λ = 10: 100/11 + 144/12 − 4/13.
    assert all(run in page for run in ("170.67 kept", "97.00 pruned", "20.78 pruned"))
    assert "They first part at iteration 1, root" in page


def test_lambda_damps_an_outlier():
    # The mean is 28, and the outlier, 94, gets a leaf of its own: 66 / (1 + λ).
    moved = [run["predictions"][-1] for run in runs("outlier --vary lambda=0,1,10 -n 1")]
    assert moved == pytest.approx([94, 61, 34])


def test_eta_sets_the_pace():
    slow, fast = runs("house --algo gb --vary eta=0.1,1 -n 1")
    assert (slow["losses"][1], fast["losses"][1]) == pytest.approx((3511.37, 916.67), abs=0.005)


def test_depth_overfits():
    shallow, deep = runs("noisy --vary depth=1,6")
    assert deep["losses"][-1] < shallow["losses"][-1]
    assert deep["held_out_mean_losses"][-1] > shallow["held_out_mean_losses"][-1]


def test_a_setting_goes_only_to_the_runs_that_have_it():
    gb, xgb = runs("house --vary algo=gb,xgb --lambda 5")
    assert (gb["settings"]["lambda"], xgb["settings"]["lambda"]) == (None, 5)


def test_different_losses_are_not_all_called_mse():
    assert "MSE" not in output("compare rent --vary loss=squared,absolute")


def test_libraries_part_at_the_threshold():
    page = prose("compare house --vary like=xgboost-exact,xgboost --depth 1")
    assert "Size < 1100, as XGBoost's default method writes it" in page


@pytest.mark.parametrize("topic", TOPICS)
def test_a_topic_fits_a_screen_and_can_be_practised(topic):
    page = output(f"learn {topic}")
    assert len(page.splitlines()) <= 26
    practice = " ".join(page.split()).partition("Practise: gbexplain ")[2]
    assert "Score: 0 of 1 right" in output(practice, b"skip")


@pytest.mark.parametrize(
    "word", ["cover", "pseudo-residuals", "Taylor expansion", "logit", "cross entropy", "hessian"]
)
def test_a_page_uses_the_word_that_was_asked_for(word):
    assert word.lower().replace(" e", "-e") in prose(f"learn {word}").lower().replace(" e", "-e")


def test_every_link_between_topics_leads_to_one():
    page = output("learn sigmoid --format html")
    links = set(re.findall(r'href="#([a-z-]{3,})"', page))
    assert (
        {"log-odds", "softmax"}
        <= links
        <= set(re.findall(r'<h2 id="([a-z-]+)"', page))
        == set(TOPICS)
    )


@pytest.mark.parametrize(
    "word",
    ["base", "base score", "F0", "G", "h", "threshold", "depth", "root", "prediction", "mse"],
)
def test_the_words_on_a_page_lead_to_a_lesson(word):
    assert output(f"learn '{word}'").lower().startswith(f"{word.lower().replace(' ', '-')}: ")
