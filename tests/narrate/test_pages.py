"""What a page says, and what it leaves out."""

import re

import numpy as np
import pytest

import gbexplain
from tests.shell import output, prose, refusal, write
from tests.tables import LOSSES, random_problem


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("house", "Size < 1050 wins with gain 2242.33, which is 280.00 more than Size < 950."),
        ("house", "tied with Beds < 2.5. A tie goes to the first feature."),
        ("house --force Size<950", "forced"),
        ("iq --lambda 1", "pruned: its gain, 97.00, is below γ = 130"),
        ("house --features Size,Price", "Beds, the last column with no other use"),
        ("iq --gain paper", "85.33"),
        ("house --min-child-weight 3", "--min-child-weight"),
        ("house --min-leaf 3", "--min-leaf"),
        ("house --algo gb --fractions", "−62/3"),
        ("house --digits 4", "2242.3333"),
        ("house --weight Beds", "SSE divided by the sum of the weights"),
        ("house --algo gb --loss absolute", "loss = |−30| + |−20| + |0| + |20| + |50| = 120.00"),
        ("rent --loss absolute", "median"),
        (
            "house --algo gb --loss absolute --weight Beds",
            "quantile(½; −40, −30, −10; 2, 2, 3) = −30.00",
        ),
        ("house --min-leaf 2 --min-child-weight 3", "(--min-leaf) or a side has an H below 3"),
        ("iq --lambda 1 --depth 2", "it would split, if the steps before it stayed the same"),
        ("noisy", "best"),
        ("picnic", "missing left"),
        ("picnic", "missing right"),
        ("iris --algo gb", "(K − 1) / K"),
    ],
)
def test_the_page_says(line, said):
    assert said in prose(f"run {line}")


def test_equal_residuals_have_an_sse_of_0_under_a_preset_too():
    write("t.csv", "x,y\n1,0.1\n2,0.1\n3,0.1\n4,0.7\n5,0.7\n6,0.7\n7,0.7\n")
    assert "e−" not in output("run t.csv --like sklearn --depth 1 -n 2")


def test_a_formula_is_introduced_once():
    page = prose("run house")
    assert page.count("S = G² / (H + λ)") == page.count("w = −G / (H + λ)") == 1


def test_only_an_error_shows_the_folder():
    write("mine/t.csv", "x,y\n1,2\n")
    assert "XGBoost on t.csv" in output("run mine/t.csv")
    assert "mine/t.csv" in refusal("run mine/t.csv --target z")


def test_show_picks_iterations():
    assert re.findall(r"Iteration (\d) of", output("run house -n 4 --show 2-3")) == ["2", "3"]


def test_small_numbers_and_thresholds_keep_their_digits():
    write("t.csv", "x,y\n0.123451,0.0001\n0.123452,0.0004\n")
    page = prose("run t.csv -n 1 --lambda 0")
    assert "x < 0.1234515" in page
    assert "−0.00015" in page


@pytest.mark.parametrize("form", ["text", "html"])
def test_a_wide_table_still_shows_rows_to_follow(form):
    table = np.arange(1000, 1480).reshape(40, 12)
    np.savetxt("t.csv", table, "%d", ",", header=",".join("abcdefghijky"), comments="")
    data = output(f"run t.csv --target y -n 1 --format {form}").split("40 rows.")[1]
    shown = re.findall(r"\b1\d{3}\b", data.split("Showing")[0])
    assert set(map(int, shown)) == set(table[:5].flat)


@pytest.mark.slow
def test_a_long_table_gives_a_short_page_that_says_what_it_left_out():
    table = np.random.RandomState(0).rand(1500, 8).round(3)
    np.savetxt("t.csv", table, "%g", ",", header="a,b,c,d,e,f,mpg,h", comments="")
    line = "run t.csv --target mpg --depth 3 -n 20"
    page = output(line)
    assert len(page.splitlines()) < 500
    assert all(flag in page for flag in ("--max-rows", "--max-candidates", "--show"))
    assert len(output(f"{line} --detail brief")) < len(page) < len(output(f"{line} --detail full"))
    assert len(output("run t.csv -n 1 --all").splitlines()) > 7 * 700 + 3 * 1500


@pytest.mark.parametrize("seed", range(60))
def test_any_run_can_be_read_at_80_columns(seed, capsys):
    columns, options = random_problem(seed, LOSSES)
    gbexplain.run(columns, **options).show(detail="full")
    page = capsys.readouterr().out
    assert max(map(len, page.splitlines())) <= 80
    assert not re.search(r"−0\.0+\b(?!\d)|\b(nan|inf|None)\b|\d…\d", page)
