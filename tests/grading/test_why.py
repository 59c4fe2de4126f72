import pytest

from tests.shell import as_json, output, prose, refusal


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
