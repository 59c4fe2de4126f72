"""Where a LightGBM file and rows of text fit two readings, the page says which it took."""

import lightgbm
import numpy as np
import pandas as pd
import pytest

import gbexplain
from tests.shell import as_json, text_of


def test_an_ordered_category_beside_a_plain_one():
    random = np.random.RandomState(0)
    grade = pd.Categorical(random.randint(1, 4, 300), ordered=True)
    X = pd.DataFrame({"grade": grade, "kind": random.randint(0, 3, 300)})
    model = lightgbm.LGBMRegressor(n_estimators=5, verbose=-1)
    model.fit(X, 3 * grade.codes + 5 * (X.kind == 1), categorical_feature=["kind"])
    model.booster_.save_model("m.txt")
    row = X[(X.grade == 2) & (X.kind == 1)][:1]

    # A DataFrame's types leave nothing to assume.
    assert "taken to be" not in " ".join(text_of(gbexplain.load(model).predict(row)).split())
    assert "taken to be" not in " ".join(text_of(gbexplain.compare(model, "m.txt", row)).split())

    line = "predict --model m.txt --row grade=2,kind=1"
    assert "taken to be those of kind" in " ".join(as_json(line)["notes"])
    told = as_json(f"{line} --categories grade=1,2,3")
    assert told["notes"] == []
    assert told["rows"][0]["prediction"] == pytest.approx(model.predict(row)[0])
