"""The benchmarks still run, at a size that measures nothing."""

import pytest

from tests.benchmarks import advice, agreement, marking, speed


def test_speed(capsys):
    speed.main(["20,000 × 8 XGBoost", "Reading", "All candidates"], shrink=1000)
    assert capsys.readouterr().out.count("\n| ") == 6


@pytest.mark.slow
def test_marking(capsys):
    marking.main(problems=1, class_size=2)
    assert "| Correct papers that lose a mark | 0 of 1 " in capsys.readouterr().out


@pytest.mark.slow
def test_advice(capsys):
    advice.main(shrink=100, seeds=1)
    assert capsys.readouterr().out.count("\n| ") == 11


def test_agreement(capsys):
    agreement.main(tables=2)
    assert capsys.readouterr().out.count("| 2 | 0 |") == 14
