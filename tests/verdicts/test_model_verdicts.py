"""What whatif, shap, importance and predict say in words, held to the libraries by brute force."""

import re
from decimal import Decimal

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn import ensemble

import gbexplain
from tests.shell import output, prose, text_of, write
from tests.verdicts.library_models import (
    LIGHTGBM,
    NUMBERS,
    TOWNS,
    number,
    table,
    table_under,
    trained,
    typed,
)

SEEDS = range(15)
each_library = pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
# Every threshold is a whole number or a half. Each is tried, with a value just to either side.
GRID = np.add.outer(np.arange(-8, 20, 0.5), [-1e-4, 0, 1e-4]).ravel()


def names_in(text):
    return set(re.findall(r"\b(?:age|debt|kids|town)\b", text))


def along(case, row, feature, values):
    rows = pd.concat([row] * len(values), ignore_index=True)
    rows[feature] = pd.Categorical(values, TOWNS) if feature == "town" else np.array(values, float)
    return case.predict(rows)


def values_of(feature):
    return np.array(TOWNS) if feature == "town" else GRID


def meant_by(words, feature):
    """Which of the values tried a phrase such as "above 2 and at most 4.5" takes in."""
    if feature == "town":
        return np.isin(TOWNS, re.findall(r"\w+", words))
    tests = {"above": np.greater, "at least": np.greater_equal, "exactly": np.equal}
    tests |= {"below": np.less, "at most": np.less_equal}
    ends = re.findall(rf"({'|'.join(tests)}) (\S+)", words)
    assert all(len(end) < 10 for _, end in ends), words  # 7.5, and not 7.500000000000001
    return np.all([tests[word](GRID, number(end)) for word, end in ends], axis=0)


@each_library
@pytest.mark.parametrize("seed", SEEDS)
def test_the_steps_along_each_feature(library, seed):
    case = trained(library, seed, classifies=False)
    row = case.X[seed : seed + 1]
    page = output(f"whatif {case.saved()} {typed(row)} --all")
    flat = names_in("".join(re.findall(r"same prediction for (.*?)\.", " ".join(page.split()))))
    for feature in case.X:
        predictions = along(case, row, feature, values_of(feature))
        assert (feature in flat) == (np.ptp(predictions) == 0)
        if feature in flat:
            continue
        steps = table_under(page, rf"{feature} +Prediction")
        meant = [meant_by(step[0], feature) for step in steps]
        assert (np.sum(meant, axis=0) == 1).all()
        for step, inside in zip(steps, meant, strict=True):
            assert predictions[inside] == pytest.approx(number(step[1]), abs=1e-4)
            assert (step[-1] == "now") == (row[feature].iloc[0] in list(values_of(feature)[inside]))


def test_one_feature_is_not_every_feature():
    X = pd.DataFrame({"A": [0.0, 1] * 20, "B": [0.0, 0, 1, 1] * 10})
    lightgbm.LGBMClassifier(n_estimators=3, **LIGHTGBM).fit(X, X.B).booster_.save_model("m.txt")
    line = "whatif --model m.txt --row A=0,B=0"
    assert "No change to A alone gives another class. No other" in prose(f"{line} --feature A")
    assert "smallest change tried that gives another class is to B" in prose(f"{line} --feature B")
    assert "smallest change that gives another class is to B, from 0 to 1." in prose(line)


def test_a_gap_may_do_what_no_value_does():
    X = pd.DataFrame({"A": [-1, 0, 1, np.nan] * 10})
    model = lightgbm.LGBMClassifier(n_estimators=30, **LIGHTGBM).fit(X, X.A.isna())
    model.booster_.save_model("m.txt")
    page = prose("whatif --model m.txt --row A=1")
    assert "No value that was tried gives another class, but a missing A does." in page


def test_categories_that_catboost_does_not_list():
    catboost = pytest.importorskip("catboost")
    X = table(0)[0][["kids", "town"]].astype({"town": str})
    y = (X.town == "Cork") * 1
    model = catboost.CatBoostClassifier(
        5, learning_rate=1, depth=2, thread_count=1, verbose=0, allow_writing_files=False
    )
    model.fit(X, y, cat_features=["town"]).save_model("m.json", format="json")
    assert list(model.predict([[0, "Ayr"], [0, "Cork"]])) == [0, 1]
    page = prose("whatif --model m.json --row kids=0,town=Ayr")
    assert "No change that was tried, to kids or town, gives another class." in page
    assert "every category of town, so only Ayr could be tried." in page
    X.assign(y=y).to_csv("train.csv", index=False)
    page = prose("whatif train.csv --model m.json --row kids=0,town=Ayr")
    assert "is to town, from Ayr to Cork." in page


@each_library
@pytest.mark.parametrize("seed", SEEDS[:5])
def test_the_shap_base_is_the_mean_that_the_page_describes(library, seed):
    case = trained(library, seed)
    page = output(f"shap {case.saved()} {typed(case.X[:1])} --digits 6")
    cover = re.search(r"weighted by their covers, which add up the (\w+)", " ".join(page.split()))[
        1
    ]
    leaves = case.nodes().pipe(lambda nodes: nodes[nodes.feature.isna()])
    means = [np.average(own.output, weights=own[cover]) for _, own in leaves.groupby("tree")]
    start = np.log(case.y.mean() / (1 - case.y.mean())) if case.is_xgboost else 0
    assert number(table_under(page, "φ")[0][1]) == pytest.approx(start + sum(means), abs=1e-5)
    assert "average" not in page


@each_library
@pytest.mark.parametrize("seed", SEEDS[:5])
def test_shap_by_tree_adds_up_and_works_out_the_weightiest(library, seed):
    case = trained(library, seed, classifies=False, n_trees=60)
    row = case.X[:1]
    by_tree = np.diff([np.zeros(5), *(case.shap(row, n) for n in range(1, 61))], axis=0)[:, :-1]
    line = f"shap {case.saved()} {typed(row)}"
    feature, iteration = re.search(r"(\w+) in the tree of iteration (\d+)", prose(line)).groups()
    assert feature == case.X.columns[np.abs(by_tree.sum(axis=0)).argmax()]
    assert int(iteration) == np.abs(by_tree[:, list(case.X).index(feature)]).argmax() + 1
    nodes = case.nodes()
    using = set(nodes.tree[nodes.feature == "age"] + 1)
    for flag in ("", "--all"):
        page = output(f"{line} --feature age {flag}")
        *terms, (_, whole) = table_under(page, r"Tree +φ\(age\)")
        printed = sum(Decimal(value.replace("−", "-")) for _, value in terms)
        assert abs(printed - Decimal(whole.replace("−", "-"))) <= Decimal("0.00005")
        assert number(whole) == pytest.approx(by_tree[:, 0].sum(), abs=1e-4)
        listed = {int(name.split()[1]): number(x) for name, x in terms if "others" not in name}
        assert listed == pytest.approx({m: by_tree[m - 1, 0] for m in listed}, abs=1e-4)
        if flag:
            assert listed.keys() == using
        else:
            assert terms[-1][0] == f"{len(using) - len(listed)} others (--all)"
            rest = [abs(by_tree[m - 1, 0]) for m in using - listed.keys()]
            assert max(rest) <= min(map(abs, listed.values())) + 1e-4
        assert "more)" not in page


@each_library
@pytest.mark.parametrize("seed", range(25))
def test_which_feature_is_first_and_why(library, seed):
    case = trained(library, seed, n_trees=2 + seed % 5)
    splits = case.nodes().dropna(subset="feature").groupby("feature")
    cover = "hessians" if case.is_xgboost else "rows"
    figures = {
        "number of splits": splits.size(),
        "mean gain": splits.gain.mean(),
        "total gain": splits.gain.sum(),
        "mean cover": splits[cover].mean(),
        "total cover": splits[cover].sum(),
    }
    first = {name: set(x.index[np.isclose(x, x.max(), 1e-9)]) for name, x in figures.items()}
    page = prose(f"importance {case.saved()}")
    claims = re.findall(
        r"((?:\w+(?:, | and ))*\w+) (is|tie for) first by (?:the )?(.*?)(?:, b|\.)", page
    )
    assert claims
    for names, verb, by in claims:
        for definition in figures if by == "splits, gain and cover alike" else [by]:
            assert names_in(names) == first[definition]
        assert (verb == "is") == (len(names_in(names)) == 1)
    if "a mean rewards a few strong splits" in page:
        few, many = re.findall(r"(\w+) has (\d+) splits? with a mean gain of ([\d.]*\d)", page)
        assert int(few[1]) < int(many[1])
        assert float(few[2]) >= float(many[2])
        for name, count, mean in (few, many):
            assert int(count) == figures["number of splits"][name]
            assert float(mean) == pytest.approx(figures["mean gain"][name], abs=0.006)
    assert not re.search(r"0000000|e-35", page)


@each_library
@pytest.mark.parametrize("seed", SEEDS)
def test_each_comparison_of_a_ledger_is_true_as_printed(library, seed):
    case = trained(library, seed)
    row = case.X[seed : seed + 1]
    page = prose(f"predict {case.saved()} {typed(row)}")
    comparisons = re.findall(rf"({'|'.join(NUMBERS)}) (<=?) (\S+)\? (\w+)", page)
    assert comparisons
    for name, sign, threshold, answer in comparisons:
        value = row[name].iloc[0]
        is_true = value < float(threshold) or (sign == "<=" and value == float(threshold))
        assert answer == ("missing" if np.isnan(value) else "yes" if is_true else "no")
        assert len(threshold) < 10
    p = case.predict(row)[0]
    share, predicted = re.search(
        r"probability of 1 is (\S+), so the prediction is (\d)", page
    ).groups()
    assert (number(share), int(predicted)) == (pytest.approx(p, abs=1e-4), p > 0.5)
    assert "float32" not in page


def stump(values):
    X = pd.DataFrame({"x": values * 6})
    settings = LIGHTGBM | {"n_estimators": 1, "learning_rate": 1}
    booster = lightgbm.LGBMRegressor(**settings).fit(X, [0, 10] * 6).booster_
    booster.save_model("m.txt")
    return booster


def test_a_row_on_the_edge():
    booster = stump([0.1, 0.3 + 1e-16])
    threshold = booster.trees_to_dataframe().threshold[0]
    assert 0.2 < threshold < 0.2 + 1e-15
    assert 0 < abs(booster.predict([[0.2]])[0]) < 1e-14
    assert booster.predict(np.float32([[0.2]]))[0] == pytest.approx(10)
    page = prose("predict --model m.txt --row x=0.2")
    assert "x <= 0.2? yes" in page
    assert "The prediction is 0.0000:" in page
    assert "as float32, LightGBM would predict 10.0000." in page
    assert "The prediction is 0.0000." in prose("shap --model m.txt --row x=0.2")
    assert "The prediction is now 0.0000." in prose("whatif --model m.txt --row x=0.2")
    assert "float32" not in prose("predict --model m.txt --row x=0.19")
    # This value lies between the two ways to write the threshold, so every digit is shown.
    assert f"x <= {threshold}? yes" in prose(f"predict --model m.txt --row x={threshold}")
    assert f"at most {threshold} " in prose(f"whatif --model m.txt --row x={threshold}")


def test_thresholds_on_the_page_of_a_run():
    case = trained("lightgbm", 1)
    assert not re.search(r"\.\d*0000000|e-35", prose(f"run train.csv {case.saved()}"))


@pytest.mark.parametrize("seed", SEEDS[:5])
def test_how_far_two_models_disagree(seed):
    one, other = trained("xgboost", seed), trained("lightgbm", seed)
    files = [case.saved().split()[1] for case in (one, other)]
    page = prose(f"compare train.csv --vary model={','.join(files)}")
    p, q = one.predict(one.X), other.predict(one.X)
    gap, count = re.search(r"is (\S+) on average.*? classes for (\d+) row", page).groups()
    assert number(gap) == pytest.approx(np.abs(p - q).mean(), abs=1e-4)
    assert int(count) == ((p > 0.5) != (q > 0.5)).sum()


@pytest.mark.parametrize("seed", SEEDS[:5])
def test_totals_by_feature_and_mean_sizes(seed):
    case = trained("xgboost", seed)
    rows = xgboost.DMatrix(case.X[:30], enable_categorical=True)
    *totals, mean = case.booster.predict(rows, pred_contribs=True, approx_contribs=True)[0]
    page = output(f"predict {case.saved()} {typed(case.X[:1])}")
    shown = {name: number(x) for name, x in table_under(page, "Feature +Adds")}
    assert shown["Mean, by cover"] == pytest.approx(mean, abs=1e-4)
    assert [shown.get(name, 0) for name in case.X] == pytest.approx(totals, abs=1e-4)
    case.X[:30].to_csv("rows.csv", index=False)
    sizes = np.abs(case.booster.predict(rows, pred_contribs=True)[:, :-1]).mean(axis=0)
    shown = table_under(output(f"shap {case.saved()} --rows rows.csv"), "Feature +Mean")
    assert [row[0] for row in shown] == list(case.X.columns[np.argsort(-sizes, kind="stable")])
    assert [number(row[1]) for row in shown] == pytest.approx(sorted(sizes)[::-1], abs=1e-4)


@pytest.mark.parametrize("seed", SEEDS)
def test_who_heads_a_librarys_own_ranking(seed):
    X, y = table(seed)
    X = X[NUMBERS].fillna(0)
    model = ensemble.GradientBoostingRegressor(n_estimators=3, random_state=0).fit(X, y)
    page = " ".join(text_of(gbexplain.load(model).importance()).split())
    assert f"{X.columns[model.feature_importances_.argmax()]} is first in the library's" in page


def test_features_that_tie_in_every_way():
    write("t.csv", "a,b,c,y\n0,0,0,0\n0,1,0,4\n1,0,0,4\n1,1,0,8\n")
    line = "t.csv -n 2 --eta 1 --lambda 0"
    assert "a and b tie for first by splits, gain and cover alike" in prose(f"importance {line}")
    assert "A change to b is as small." in prose(f"whatif {line} --id 1 --goal 3")


def test_votes_that_tie():
    # Round 1 misses x = 3, which has 2/8 of the weight. Round 2 misses x = 1, which then has 3/12.
    write("t.csv", "x,y,w\n1,1,3\n2,-1,3\n3,1,2\n")
    line = "predict t.csv --algo adaboost --features x --target y --weight w -n 2"
    assert "prediction is −1, as the votes tie" in prose(f"{line} --row x=3")


def test_where_a_gap_goes_is_not_put_down_to_training():
    """The gaps are all under b = 1, so the split on a under b = 0 never met one."""
    write("t.csv", "a,b,y\n1,0,0\n2,0,4\n,1,50\n1,1,50\n2,1,50\n")
    line = "predict t.csv -n 1 --depth 2 --lambda 0"
    assert "that split's side for missing values" in prose(f"{line} --row a=,b=0")
    assert "no row of the table lacks b" in prose(f"{line} --row a=1,b=")
