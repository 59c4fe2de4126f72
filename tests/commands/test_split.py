import pytest

from tests.shell import as_json, output, prose, refusal, write


def test_with_no_threshold_it_explains_the_winner():
    answer = as_json("split")
    assert answer["candidate"] == answer["best"]
    assert answer["best"]["threshold"] == 1050


def test_a_threshold_that_is_no_midpoint():
    candidate = as_json("split --threshold 910")["candidate"]
    assert (candidate["threshold"], round(candidate["gain"], 2), candidate["rank"]) == (
        910,
        1962.33,
        2,
    )


def test_a_data_value_is_read_both_ways():
    answer = as_json("split --threshold 1000")
    assert (answer["candidate"]["left"]["n"], answer["other_reading"]["left"]["n"]) == (2, 3)
    assert as_json("split --threshold <=1000")["candidate"]["left"]["n"] == 3


def test_other_iterations_nodes_classes_and_categories():
    assert round(as_json("split --iteration 2 --threshold 2.5")["candidate"]["gain"], 2) == 497.22
    assert round(as_json("split dosage --node R --threshold 30")["candidate"]["gain"], 2) == 140.17
    assert as_json("split iris --class virginica")["class_name"] == "virginica"
    # It rained on two days, and neither had a picnic: G = 2 × 0.5.
    rain = as_json("split picnic --category rain")["candidate"]
    assert (rain["feature"], rain["categories"], rain["left"]["G"]) == ("Sky", ["rain"], 1)


def test_the_command_it_offers_goes_on_from_that_split():
    command = output("split iq --threshold 13 --lambda 1").splitlines()[-1]
    trace = as_json(command.removeprefix("  gbexplain"))
    root = trace["iterations"][0]["trees"][0]["nodes"][0]
    assert (root["kind"], root["split"]["threshold"], trace["settings"]["lambda"]) == (
        "split",
        13,
        1,
    )


@pytest.mark.parametrize(
    ("flags", "causes"),
    [
        ("--threshold 5000 --feature size", ["Size", "800", "1200"]),
        ("--threshold 5000", ["800", "1200"]),
        ("t.csv --threshold 2", ["a", "b", "--feature"]),
        ("--iteration 4", ["3"]),
        ("--node LL", ["LL"]),
    ],
)
def test_a_split_that_cannot_be_made(flags, causes):
    write("t.csv", "a,b,y\n1,3,5\n3,1,6\n")
    error = refusal(f"split {flags}")
    assert all(cause in error for cause in causes)


def test_a_blocked_split_names_its_rule():
    assert as_json("split --threshold 850 --min-leaf 2")["candidate"]["blocked"] == "min_leaf"
    assert "--min-leaf" in prose("split --threshold 850 --min-leaf 2")
