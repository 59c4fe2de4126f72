"""Each slip on a worked example. On house, Size < 1050 has G = 62, H = 3 and G = −62, H = 2."""

import pytest

from gbexplain.methods.adaboost.slips import SLIPS as OF_VOTES
from gbexplain.methods.gradient_slips import SLIPS
from gbexplain.methods.tree.slips import SLIPS as OF_TREES
from tests.shell import as_json, write

# The problem, the key, what the slip gives by hand, and the slip.
CASES = [
    ("weather", "iteration1.root.impurity", "0.6518", "natural-log"),  # 0.9403 × ln 2
    ("weather", "iteration1.root.impurity", "0.2831", "log-base-ten"),
    ("weather", "iteration1.root.gain", "0.2930", "unweighted-children"),  # 0.9403 − 1.9419 / 3
    ("weather", "iteration1.root.gain", "0.6935", "impurity-for-gain"),
    ("house --algo tree", "iteration1.root.gain", "3203.33", "summed-impurity"),  # 4120 − 916.67
    ("house", "iteration1.root.gain", "1121.17", "half-gain"),  # 2242.33 / 2
    ("house --gamma 100", "iteration1.root.gain", "1021.17", "half-gain"),
    ("house --gamma 100", "iteration1.root.gain", "2142.33", "gain-less-gamma"),
    ("house --eta 0.5", "iteration1.L.weight", "-7.75", "eta-in-weight"),
    ("house --algo gb", "iteration3.R.weight", "2.511", "eta-in-weight"),  # 0.1 × 25.11
    ("house", "iteration1.loss", "242.06", "loss-scale"),  # 1210.31 / 5
    ("house", "iteration1.loss", "605.15", "loss-scale"),
    ("iris", "base.setosa", "-1.0986", "uncentred-base"),  # ln(1/3)
    ("house", "iteration1.L.weight", "-20.67", "forgot-lambda"),  # −62 / 3
    ("house", "iteration1.root.gain", "3203.33", "forgot-lambda"),  # 3844/3 + 3844/2
    ("house", "iteration1.L.weight", "-19.67", "lambda-outside"),
    ("house", "iteration1.R.similarity", "1923", "lambda-outside"),
    ("house", "iteration1.L.similarity", "437", "sum-of-squares"),  # (1156 + 576 + 16) / 4
    ("house", "iteration1.L.similarity", "3844", "forgot-to-divide"),
    ("house", "iteration1.residuals.1", "34", "sign"),
    ("house", "iteration1.gradients.1", "-34", "sign"),
    ("house", "iteration1.L.weight", "15.5", "sign"),
    ("house", "iteration2.root.gain", "501.67", "forgot-parent"),  # 243 + 258.67
    ("house --eta 0.5", "iteration1.predictions.1", "138.5", "forgot-eta"),
    ("house", "iteration1.predictions.1", "-15.5", "forgot-base"),
    ("house", "iteration2.predictions.1", "-9", "forgot-base"),
    ("house", "iteration2.residuals.1", "-34", "stale-residuals"),
    ("house --algo gb", "iteration1.predictions.1", "154", "no-update"),
    ("house --algo gb", "iteration1.L.sse", "155.56", "mse-for-sse"),  # 466.67 / 3
    ("house --algo gb", "iteration1.root.split_sse", "183.33", "mse-for-sse"),  # 916.67 / 5
    ("dosage-class", "iteration1.root.H", "4", "count-as-hessian"),
    ("dosage-class", "iteration1.predictions.1", "-0.6", "margin-as-probability"),
    ("dosage-class", "iteration1.margins.2", "0.6457", "margin-as-probability"),
    ("dosage-class", "base", "0.5", "margin-as-probability"),
    ("dosage-class --base 0.8", "base", "0.6021", "log-base-ten"),  # log₁₀(0.8 / 0.2)
    ("dosage-class --base 0.8", "base", "4", "forgot-log"),
    ("ten-points", "iteration1.weights.7", "0.1528", "not-normalised"),  # 0.1 × √(7/3)
    ("ten-points", "iteration1.weights.7", "0.0517", "update-sign"),  # 3/58
    ("ten-points", "iteration2.error", "0.3", "unweighted-error"),
    ("ten-points", "iteration1.alpha", "0.8473", "other-alpha"),  # ln(7/3)
    ("house", "iteration1.root.split", "Size < 950", "not-best"),
    ("house", "iteration2.R.similarity", "257.6", "rounded-early"),  # (−11.5 + 4.7 − 25.3)² / 4
]
CONVENTIONS = (
    "half-gain",
    "gain-less-gamma",
    "eta-in-weight",
    "loss-scale",
    "rounded-early",
    "uncentred-base",
    "other-alpha",
    "summed-impurity",
)


@pytest.mark.parametrize(("problem", "key", "given", "slip"), CASES)
def test_marking_names_the_slip(problem, key, given, slip):
    write("a.yaml", f"{key}: {given}")
    (item,) = as_json(f"grade {problem} a.yaml")["students"][0]["items"]
    marks = ("convention", True) if slip in CONVENTIONS else ("wrong", False)
    assert (item["slip"], item["verdict"], item["points"] > 0) == (slip, *marks)


@pytest.mark.parametrize(("problem", "key", "given", "slip"), [c for c in CASES if "<" not in c[2]])
def test_why_names_the_slip(problem, key, given, slip):
    matches = as_json(f"why {problem} --key {key} --got {given}")["matches"]
    assert slip in [match["slip"] for match in matches]


def test_every_slip_has_a_case():
    assert {slip.code for slip in SLIPS + OF_VOTES + OF_TREES} <= {case[3] for case in CASES}
