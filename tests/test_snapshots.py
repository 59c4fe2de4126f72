"""Layout. The numbers are checked elsewhere. Rewrite with `pytest --snapshot-update`, then read."""

import pytest

from tests.shell import output

# Syrupy would rather have each file named after this one.
pytestmark = pytest.mark.filterwarnings(r"ignore:\s*Can not relate snapshot")

PAGES = {
    "house-xgb": "run house.csv --algo xgb --lambda 1",
    "house-gb": "run house.csv --algo gb",
    "house-forced": "run house.csv --force Size<950 -n 2",
    "house-fractions": "run house.csv --algo gb --fractions -n 1",
    "iq-pruned": "run iq.yaml --lambda 1",
    "dosage-class": "run dosage-class.yaml",
    "weather": "run weather",
    "house-tree": "run house.csv --algo tree --features Size --ccp-alpha 85",
    "split": "split --threshold 950",
    "predict": "predict iq.yaml --row Age=11",
    "grade": "grade house.csv lesson-xgb.answers.yaml",
    "compare": "compare iq.yaml --vary lambda=0,1,10",
}


@pytest.mark.parametrize("name", PAGES)
def test_page(name, snapshot):
    assert output(PAGES[name]) == snapshot
