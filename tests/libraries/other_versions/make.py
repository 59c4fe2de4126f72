"""Saves small models, with the library's own answers, under whichever version is installed.

Run `python make.py lightgbm` under LightGBM 2.0, 2.2 and 2.3, and `python make.py xgboost` under
XGBoost 2.1, 3.1 and 3.4, in this folder. LightGBM 2 takes no DataFrame of today's pandas.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd

random = np.random.RandomState(0)
X = pd.DataFrame({"x": random.randint(0, 50, 60) / 2, "kind": random.randint(0, 4, 60) * 1.0})
y = X.x / 10 + 2 * (X.kind == 2) + random.randn(60)
X.loc[::9, "x"] = X.loc[4::11, "kind"] = np.nan
ROWS = X[:12]


def keep(file, **answers):
    path = Path("answers.json")
    kept = json.loads(path.read_text()) if path.exists() else {}
    kept[file] = {name: np.round(x.astype(float), 8).tolist() for name, x in answers.items()}
    lines = (f"{json.dumps(name)}: {json.dumps(each)}" for name, each in sorted(kept.items()))
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def save_lightgbm():
    import lightgbm

    # LightGBM 2 means by copy=False what NumPy 2 means by copy=None.
    array = np.array
    np.array = lambda *given, copy=True, **more: array(*given, copy=copy or None, **more)
    settings = {"objective": "binary", "num_leaves": 3, "min_data_in_leaf": 5, "verbose": -1}
    table = lightgbm.Dataset(
        X.to_numpy(), (y > 2).to_numpy(float), feature_name=list(X), categorical_feature=[1]
    )
    booster = lightgbm.train(settings | {"min_data_per_group": 5}, table, 2)
    name = f"lightgbm-{lightgbm.__version__[:3]}"
    booster.save_model(f"{name}.txt")
    dump = booster.dump_model()
    Path(f"{name}.json").write_text(json.dumps(dump))
    rows = ROWS.to_numpy()
    margins = booster.predict(rows, raw_score=True)
    predictions = booster.predict(rows)
    shap = booster.predict(rows, pred_contrib=True)
    keep(f"{name}.txt", margin=margins, prediction=predictions, shap=shap)
    keep(
        f"{name}.json",
        margin=margins,
        **({"prediction": predictions} if "objective" in dump else {}),
    )


def save_xgboost():
    import xgboost

    version = xgboost.__version__[:3]
    wide = {"multi_strategy": "multi_output_tree"}
    models = {
        "targets.json": (wide, np.c_[y, y**2]),
        "classes.json": (wide | {"objective": "multi:softprob", "num_class": 3}, y.round() % 3),
    }
    if version >= "3.4":
        shares = [0.49, 0.5, 0.51]
        quantiles = {"objective": "reg:quantileerror", "quantile_alpha": shares, "eta": 1.5}
        models = {
            "quantiles.json": (quantiles, y),
            "quantiles.ubj": (quantiles, y),
            "expectiles.json": ({"objective": "reg:expectileerror", "expectile_alpha": shares}, y),
            "large.json": ({"objective": "reg:expectileerror", "expectile_alpha": shares}, y * 1e5),
        }
    for name, (settings, target) in models.items():
        table = xgboost.DMatrix(X, target, feature_names=list(X))
        booster = xgboost.train(settings | {"max_depth": 2}, table, 2)
        file = f"xgboost-{version}-{name}"
        booster.save_model(file)
        rows = xgboost.DMatrix(ROWS, feature_names=list(X))
        margins = booster.predict(rows, output_margin=True)
        keep(file, margin=margins, prediction=booster.predict(rows))


if __name__ == "__main__":
    {"lightgbm": save_lightgbm, "xgboost": save_xgboost}[sys.argv[1]]()
    X.assign(y=(y > 2) * 1).to_csv("table.csv", index=False)
