"""What a page says of a fitted object that it is given."""

import json

import pandas as pd
import pytest
import xgboost
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import gbexplain
from tests.shell import text_of

HOMES = pd.DataFrame({"home": ["own", "rent", "other"] * 4})


@pytest.fixture(scope="module")
def pipeline():
    steps = OneHotEncoder(sparse_output=False), xgboost.XGBRegressor(n_estimators=2)
    return make_pipeline(*steps).fit(HOMES, [1, 5, 9] * 4)


def test_a_page_names_a_model_that_has_no_file(pipeline):
    page = text_of(gbexplain.load(pipeline).whatif(HOMES[:1], goal=5))
    assert "From the fitted XGBoost model." in page


def test_importance_says_where_the_estimators_own_figures_are(pipeline):
    restated = json.loads(gbexplain.load(pipeline).importance().to_json())
    assert any("transformed=True" in note for note in restated["notes"])
    own = gbexplain.load(pipeline, transformed=True).importance()
    assert not any("transformed=True" in note for note in json.loads(own.to_json())["notes"])
    assert own.to_frame().library_default.tolist() == pytest.approx(
        pipeline[-1].feature_importances_
    )
