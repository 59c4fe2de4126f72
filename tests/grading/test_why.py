import re

import numpy as np
import pytest

from tests.shell import as_json, output, prose, refusal, write


@pytest.mark.parametrize(
    ("flags", "key", "slip"),
    [
        ("--got 981.17", "root.candidate[Size<950].gain", "half-gain"),
        ("--got 2242.33", "root.gain", None),
        ("--got 2242,33", "root.gain", None),
        ("--got 1100", "root.split", "library-threshold"),
        ("--got -29 --key iteration1.L.weight --force Size<950", "L.weight", "forgot-lambda"),
        ("--got 916.67 --algo gb", "root.split_sse", None),
    ],
)
def test_the_likeliest_match(flags, key, slip):
    matches = as_json(f"why house {flags}")["matches"]
    assert (matches[0]["key"], matches[0]["slip"]) == (f"iteration1.{key}", slip)
    assert len(matches) <= 5


def test_other_settings_come_with_a_command_that_gives_the_number():
    # With η = 0.3, row 1 moves to 154 + 0.3 × (−15.5).
    page = output("why house --got 149.35")
    command = next(line for line in page.splitlines() if line.startswith("  gbexplain run"))
    assert command.endswith("--eta 0.3")
    assert "149.35" in output(command.removeprefix("  gbexplain"))


def test_a_number_one_digit_off_is_no_match():
    assert "lambda-outside" not in output("why house --got 1922 --json")
    assert "lambda-outside" in output("why house --got 1923 --json")


def test_nothing_gives_it():
    assert as_json("why house --got 123456.7")["matches"] == []
    assert "Nothing here gives that number." in prose("why house --got 123456.7")


def test_bad_input():
    assert "--got" in refusal("why house --got many")
    assert "Did you mean" in refusal("why house --got 1 --key iteration1.L.wait")


@pytest.mark.parametrize(
    ("line", "key", "slips"),
    [
        ("house --algo gb -n 2 --got 824", "iteration0.mean_loss", []),  # 4120 / 5
        ("house --algo gb -n 2 --got -13.33", "iteration1.L.distances.1", []),
        ("house --algo gb -n 2 --got 177.78", "iteration1.L.squares.1", []),
        ("dosage-class --got 2.7726", "iteration0.loss", []),  # 4 ln 2
        ("house --got 3844", "iteration1.L.similarity", []),
        ("house --got 2242.34", "iteration1.root.gain", ["nearly"]),
        ("house --got 20.67 --key iteration1.L.weight", "iteration1.R.weight", ["another-place"]),
        ("t.csv --algo gb --key base --got 0.301", "base", ["log-base-ten"]),
        ("t.csv --algo gb --key base --got 2", "base", ["forgot-log"]),
        # Half of 3844/3 + 3844/2.
        (
            "house --got 1601.67 --key root.gain",
            "iteration1.root.gain",
            ["forgot-lambda", "half-gain"],
        ),
        ("house --got 1601.67", "iteration1.root.gain", ["forgot-lambda", "half-gain"]),
        ("house --eta 0.3 --got 201.81 --key root.gain", "iteration1.root.gain", ["eta-in-gain"]),
        # 150 × ⅓ × ⅔
        (
            "iris --like xgboost --got 33.3333 --key class[setosa].root.H",
            "iteration1.class[setosa].root.H",
            ["textbook-hessian"],
        ),
        ("gaps.csv --got 2.00000095", "iteration1.root.split", ["library-threshold"]),
    ],
)
def test_what_a_number_is(line, key, slips):
    write("t.csv", "x,y\n1,1\n2,1\n3,0\n")
    write("gaps.csv", "a,y\n0.2,1\n0.5,2\n1.0,1\n0.7,2\n,10\n,11\n,12\n")
    match = as_json(f"why {line}")["matches"][0]
    assert (match["key"], match["slips"]) == (key, slips)
    assert ("is right" in match["explanation"]) == (not slips)


@pytest.mark.parametrize("problem", ["house -n 2", "house --algo gb -n 1", "dosage-class", "iq"])
def test_it_knows_every_number_on_the_page(problem):
    page = re.sub(r"\S+ levels?|[A-Za-z.]+ \(?\d{4}\)?", "", output(f"run {problem}"))
    printed = set(re.findall(r"(?<![\w.])−?\d+\.\d\d+(?![\w%])", page))
    assert len(printed) > 10
    for number in printed:
        matches = as_json(f"why {problem} --got {number}")["matches"]
        # Two are likelier to be the first leaf's weight, with its sign turned or without λ.
        match = matches[1 if problem == "house -n 2" and number in ("15.50", "−20.67") else 0]
        assert match["slip"] is None, match["explanation"]


def test_among_many_numbers_a_short_one_is_not_called_right():
    table = np.random.RandomState(0).rand(3000, 3) * 100
    np.savetxt("t.csv", table, "%.4f", ",", header="a,b,y", comments="")
    residual = table[7, 2].round(4) - table[:, 2].round(4).mean()
    (short, *_), (precise, *_) = (
        as_json(f"why t.csv -n 1 --got {residual:.{digits}f}")["matches"] for digits in (1, 6)
    )
    assert short["slip"] == "by-chance"
    assert "may be chance" in short["explanation"]
    assert (precise["slip"], precise["key"]) == (None, "iteration0.errors.8")


def test_a_key_alone_is_derived():
    assert output("why house --key L.weight") == output("derive house L.weight")
    assert "--got" in refusal("why house")


def test_the_number_itself_comes_before_one_that_rounds_to_it():
    said = prose("why house --got 14.5")
    assert said.index("= 14.50") < said.index("= 14.53")
