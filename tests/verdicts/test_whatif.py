"""whatif's proposals, held to the libraries' own predictions of every row that could be tried."""

import csv
import json
import re
from itertools import combinations, product

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn import ensemble

import gbexplain
from tests.shell import as_json, output, prose, refusal, text_of, write
from tests.verdicts.library_models import LIGHTGBM, NUMBERS, TOWNS, scaled_and_encoded, table

KINDS = ("two classes", "three classes", "regression")


def fitted(library, kind, seed):
    X, y = table(seed)
    y = y + (X.kids * X.debt).abs()
    if kind != "regression":
        y = pd.qcut(y, 2 if kind == "two classes" else 3, labels=False)
    name = "Regressor" if kind == "regression" else "Classifier"
    settings = {"n_estimators": 6, "max_depth": 4, "learning_rate": 0.4}
    if library == "xgboost":
        model = getattr(xgboost, f"XGB{name}")(enable_categorical=True, n_jobs=1, **settings)
    elif library == "pipeline":
        model = scaled_and_encoded(getattr(ensemble, f"GradientBoosting{name}")(**settings))
    elif library == "lightgbm":
        more = {"min_data_per_group": 3, "zero_as_missing": seed % 2 == 1}
        model = getattr(lightgbm, f"LGBM{name}")(**more, **LIGHTGBM, **settings)
    else:
        X = X.astype({"town": str})
        more = {"thread_count": 1, "verbose": 0, "allow_writing_files": False}
        kind = getattr(pytest.importorskip("catboost"), f"CatBoost{name}")
        model = kind(cat_features=["town"], **more, **settings | {"n_estimators": 12})
    return model.fit(X, y), X, y


def every_change(X, row, features, directions):
    """Each row that differs in one or two features, with those features and its size."""

    def moves(name):
        own = row[name]
        if name == "town":
            return [(town, 1) for town in TOWNS if town != own]
        values, way = X[name].dropna().unique(), directions.get(name, 0)
        if np.isnan(own):
            return [] if way else [(value, 1) for value in values]
        allowed = (x for x in values if x != own and (x - own) * way >= 0)
        return [(x, abs(x - own) / np.ptp(values)) for x in allowed]

    changed = [
        (dict(row) | dict(zip(names, [x for x, _ in picks], strict=True)), names, picks)
        for count in (1, 2)
        for names in combinations(features, count)
        for picks in product(*map(moves, names))
    ]
    sizes = [sum(size for _, size in picks) for *_, picks in changed]
    tried = pd.DataFrame([cells for cells, *_ in changed]).astype(X.dtypes)
    return tried, pd.Series(sizes, index=[",".join(names) for _, names, _ in changed])


@pytest.mark.parametrize("seed", range(20))
def test_the_smallest_change_of_one_or_two_features(seed):
    library, kind = ("xgboost", "lightgbm", "catboost", "pipeline")[seed % 4], KINDS[seed % 3]
    model, X, y = fitted(library, kind, seed)
    result, n_pairs = gbexplain.run(X.assign(y=y), model=model), 0
    for i in range(6):
        row, now = X[i : i + 1], np.ravel(model.predict(X[i : i + 1]))[0]
        fixed = [[], ["town"], ["kids"]][i % 3]
        directions = {"age": 1, "debt": -1} if i > 3 else {}
        tried, sizes = every_change(X, row.iloc[0], X.columns.difference(fixed), directions)
        predictions = np.ravel(model.predict(tried))
        if kind == "regression":
            goal = float(np.quantile(predictions, 0.1 + 0.8 * (i % 2))) + 1e-4
            reaches = (lambda p, g=goal: p >= g) if goal > now else (lambda p, g=goal: p <= g)
        elif kind == "three classes" and i % 2:
            goal = (now + 1) % 3
            reaches = goal.__eq__
        else:
            goal, reaches = None, now.__ne__
        sizes = sizes[reaches(predictions)]
        singles = sizes[~sizes.index.str.contains(",")].groupby(level=0).min()
        asked = {"goal": goal, "fixed": fixed, "direction": directions}
        for changes, expected in ((1, singles), (2, sizes)):
            report = result.whatif(row, changes=changes, **asked)
            found = json.loads(report.to_json())
            assert {each["feature"] for each in found["changes"]} == set(singles.index)
            best = found["best"]
            assert (best is None) == expected.empty
            if best:
                assert best["size"] == pytest.approx(expected.min())
                changed = pd.DataFrame([best["row"]]).astype(X.dtypes)
                assert reaches(np.ravel(model.predict(changed)))[0]
                assert set(changed.compare(row.reset_index(drop=True)).columns.droplevel(1)) == set(
                    best["changed"]
                )
                n_pairs += len(best["changed"]) == 2
            page = " ".join(text_of(report).split())
            assert ("The smallest change" in page) == bool(best)
            if best and changes == 1:
                tied = "".join(re.findall("A change to (.*?) is as small", page))
                named = {*best["changed"], *re.findall("|".join(X.columns), tied)}
                assert named == set(singles.index[singles < singles.min() + 1e-9])
    assert n_pairs or kind != "regression"


@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
@pytest.mark.parametrize("seed", range(5))
def test_with_no_table_whole_numbers_stay_whole_and_in_range(library, seed):
    model, X, _ = fitted(library, "regression", seed)
    loaded, proposed = gbexplain.load(model), []
    for name, goal in product(NUMBERS, np.quantile(model.predict(X), [0.1, 0.5, 0.9]) + 1e-4):
        frame = loaded.whatif(X[:12], feature=name, goal=goal).to_frame()
        proposed += frame.to.dropna().tolist()
        assert set(frame.to.dropna()) <= set(X[name])
    assert proposed


@pytest.mark.parametrize("cutoff", [0.25, 0.7])
def test_a_cutoff_moves_the_goal(cutoff):
    model, X, y = fitted("lightgbm", "two classes", 0)
    report = gbexplain.run(X.assign(y=y), model=model).whatif(X[:8], cutoff=cutoff)
    frame, is_above = report.to_frame(), model.predict_proba(X[:8])[:, 1] > cutoff
    assert list(frame["class"] == "1") == list(is_above)
    for i, size in enumerate(frame["size"]):
        tried, sizes = every_change(X, X.iloc[i], X.columns, {})
        flips = (model.predict_proba(tried)[:, 1] > cutoff) != is_above[i]
        least = sizes[flips & ~sizes.index.str.contains(",")].min()
        assert size == pytest.approx(least, nan_ok=True)
    assert f"cutoff of {cutoff}" in " ".join(text_of(report).split())


def test_amounts_that_come_in_hundreds_stay_so():
    X = pd.DataFrame({"loan": np.arange(1, 41) * 100.0})
    model = xgboost.XGBRegressor(n_estimators=1, learning_rate=1, reg_lambda=0).fit(X, X.loan)
    assert gbexplain.load(model).whatif({"loan": 4000}, goal=1250).to_frame().to.item() == 1200


def test_a_threshold_that_only_parts_off_the_gaps_is_not_crossed():
    X = pd.DataFrame({"A": [1, 2, 3, np.nan] * 10})
    model = xgboost.XGBClassifier(n_estimators=5, n_jobs=1).fit(X, X.A.isna())
    assert json.loads(gbexplain.load(model).whatif({"A": 2}).to_json())["best"] is None


def test_a_gap_is_filled_where_only_its_presence_counts():
    X = pd.DataFrame({"A": [1, 2, 3, np.nan] * 10})
    y, gap = X.A.isna() * 1, X[3:4]
    model = lightgbm.LGBMClassifier(n_estimators=30, **LIGHTGBM).fit(X, y)
    assert gbexplain.load(model).whatif(gap).to_frame().to.item() in (1, 2, 3)
    model = xgboost.XGBClassifier(n_estimators=5, n_jobs=1).fit(X, y)
    assert gbexplain.run(X.assign(y=y), model=model).whatif(gap).to_frame().to.item() in (1, 2, 3)
    assert "shows no value of A to try" in " ".join(
        text_of(gbexplain.load(model).whatif(gap)).split()
    )


def test_decimals_follow_the_thresholds():
    X = pd.DataFrame({"rate": [0.1, 0.2, 0.3, 0.4] * 10})
    model = ensemble.GradientBoostingClassifier(n_estimators=3).fit(X, X.rate > 0.25)
    assert gbexplain.load(model).whatif({"rate": 0.1}).to_frame().to.item() == 0.3


def test_a_code_that_no_split_lists_is_tried_if_training_had_it():
    X = pd.DataFrame({"kind": [0, 1, 5] * 20})
    model = lightgbm.LGBMRegressor(n_estimators=1, learning_rate=1, **LIGHTGBM)
    model.fit(X, X.kind.map({0: 0, 1: 20, 5: 9}), categorical_feature=["kind"])
    found = json.loads(gbexplain.load(model).whatif({"kind": 0}, goal=5).to_json())
    tried = [code for piece in found["features"][0]["pieces"] for code in piece["categories"]]
    assert sorted(tried) == ["0", "1", "5"]
    assert found["best"]["row"] == {"kind": 1}


def test_a_goal_that_is_met_exactly():
    write("t.csv", "a,b,y\n0,0,0\n0,1,0.1\n1,0,0.2\n1,1,0.3\n")
    line = "t.csv -n 2 --eta 1 --lambda 0"
    top = as_json(f"predict {line} --id 4")["rows"][0]["prediction"]
    line = f"whatif {line} --id 1 --goal {top!r}"
    assert "--changes 2 tries every pair" in prose(line)
    assert "is to a, from 0 to 1, and to b, from 0 to 1." in prose(f"{line} --changes 2")
    assert as_json(f"{line}1 --changes 2 --fixed a")["best"] is None


def test_the_step_that_flips_is_shown_however_far_it_is():
    write("t.csv", "x,y\n" + "".join(f"{i},{i}\n" for i in range(40)))
    page = output("whatif t.csv -n 1 --depth 8 --lambda 0 --id 1 --goal 36.5 --max-rows 4")
    steps = re.findall(r"(?m)^  (below|at least \S+|\.\.\.).*?(now|try 37)?$", page)
    assert steps[0] == ("below", "now")
    assert ("...", "") in steps
    assert ("at least 36.5", "try 37") in steps
    assert "From t.csv, target y" in page


def test_many_rows_keep_their_index_in_a_frame_and_a_csv():
    model, X, y = fitted("lightgbm", "two classes", 0)
    rows = X[:8].set_axis(pd.Index(["=A1", *"bcdefgh"], name="loan"))
    result, ticks = gbexplain.run(X.assign(y=y), model=model), []
    report = result.whatif(rows, goal=1, changes=2, progress=lambda *tick: ticks.append(tick))
    frame = report.to_frame()
    assert frame.index.equals(rows.index)
    assert list(frame.status == "already") == list(model.predict(rows) == 1)
    np.testing.assert_allclose(frame.prediction, model.predict_proba(rows)[:, 1])
    for name in frame.index[frame.status == "found"]:
        alone = result.whatif(rows.loc[[name]], goal=1, changes=2).to_frame()
        assert alone.iloc[0].dropna().to_dict() == frame.loc[name].dropna().to_dict()
    assert ticks == sorted(ticks)
    assert len(ticks) >= 8
    counts = (frame.status == "found").sum(), (frame.status != "already").sum()
    assert "For {} of {} rows".format(*counts) in text_of(report)
    report.save("out.csv")
    with open("out.csv") as file:
        lines = list(csv.DictReader(file))
    assert [line["loan"] for line in lines] == ["'=A1", *"bcdefgh"]
    assert [float(line["prediction"]) for line in lines] == list(frame.prediction)


def test_the_estimator_is_asked_about_the_proposal():
    class Stubborn(ensemble.GradientBoostingRegressor):
        def predict(self, X):
            return np.where(np.asarray(X)[:, 0] > 1, 99, super().predict(X))

    model = Stubborn(n_estimators=3, learning_rate=1).fit([[1], [2]], [0, 10])
    with pytest.raises(gbexplain.InputError, match=r"as changed by proposal 1.* 99"):
        gbexplain.load(model).whatif([[1]], goal=5)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--fixed Sise", "Did you mean 'Size'"),
        ("--fixed Size,Beds", "leaves no feature"),
        ("--direction Size=up", "features with +1 or -1"),
        ("--direction 1,-1", "names each feature"),
        ("--direction Size=1 --direction Size=-1", "two directions"),
        ("--cutoff 0.3", "one of two classes"),
        ("--format csv", "Say what prediction to reach"),
        ("--changes 3", "limit of 2"),
        ("--changes 2 --feature Size", "use --fixed"),
        ("--id 2", "Say what prediction to reach"),
        ("--goal '<=150'", "is 142.892 already"),
    ],
)
def test_refusals(flags, message):
    assert message in refusal(f"whatif house --id 3 {flags}")
