"""Run under XGBoost 1.7 and then 2.1, in this folder, to make its files."""

from pathlib import Path

import numpy as np
import pandas as pd
import xgboost

if __name__ == "__main__":
    random, version = np.random.RandomState(0), xgboost.__version__[:3]
    X = pd.DataFrame({"x": random.randint(0, 50, 40)})
    X["town"] = pd.Categorical(random.choice(["Ayr", "Bath", "Cork"], 40))
    X["rooms"] = pd.Categorical(random.randint(1, 4, 40))
    y = X.x / 10 + 5 * (X.town == "Bath") - 4 * (X.rooms == 2)
    rows = xgboost.DMatrix(X, y, enable_categorical=True)
    model = xgboost.train({"max_depth": 2, "tree_method": "hist"}, rows, 3)
    model.save_model(f"{version}.json")
    X.assign(y=y).to_csv("table.csv", index=False)
    saved = Path("predictions.csv")
    columns = pd.read_csv(saved) if saved.exists() else pd.DataFrame()
    columns.assign(**{version: model.predict(rows)}).to_csv(saved, index=False)
