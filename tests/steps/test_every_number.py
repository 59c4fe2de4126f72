"""Every number that a model's page works out has a key, from which `derive` gives that number.

These need none:

- whole numbers outside a figure, which count or name things, and Shapley weights such as 1/6
- the user's cells, thresholds and settings, and the model's name, version and SHA-256
- what a file stores for a linear leaf, a target statistic or a calibration
- a subtotal within the line of a long sum, which that line's own key works out
- the line called Rounding, and a 0 that stands for what a model lacks
- warnings, which are the same plain sentences as in the JSON
"""

import json
import re
from functools import partial

import numpy as np
import pytest

import gbexplain
from gbexplain.commands.compare import compare
from gbexplain.commands.derive import find_number
from gbexplain.commands.start import start
from gbexplain.commands.subject import Asked
from gbexplain.document import Branch, Equations, Paragraph, Table, numerals, spans
from gbexplain.expression import Words, leaves
from gbexplain.narrate.number_format import read_back
from gbexplain.narrate.run.derive import definition
from gbexplain.problem import View
from tests import lender
from tests.shell import as_json, prose, refusal
from tests.steps.math_json import calculate
from tests.steps.sums_by_hand import ROWS, WIDE, Y, boosted
from tests.tables import any_problem
from tests.trained_models import LIBRARIES, trained

DECIMAL = r"[−-]?\d+(?:\.\d+(?:e[−-]?\d+)?|e[−-]?\d+)"
# A cell, a threshold or a setting follows its name and a sign. A linear leaf is written out.
GIVEN = re.compile(rf"([=<≤>≥]|the value|cutoff of) {DECIMAL}|^adds .*|XGBoost \d.*")
STORED_INPUTS = ("predict_output.", "predict_statistic.", "predict_after.")


@pytest.fixture(autouse=True)
def shallow(monkeypatch):
    """A number's own expression is enough here, and those of all its inputs take long."""
    monkeypatch.setattr("gbexplain.steps.derivation.MOST_STEPS", 1)


def texts(block, features):
    """Those of a block in which every number needs a key."""
    match block:
        case Paragraph(text, tone) if tone != "warning":
            yield text
        case Equations(lines):
            for label, line in lines:
                printed = list(numerals([Paragraph(line)]))
                key = printed[-1].source.key if printed and printed[-1].source else ""
                is_long = any(isinstance(x, Words) and "more)" in x.text for x in leaves(line))
                yield label, printed[-1] if is_long or key.startswith(STORED_INPUTS) else line
        case Table(headers, rows) if headers[0] != "The model":
            for row in rows:
                cells = [
                    x for header, x in zip(headers, row, strict=True) if header not in features
                ]
                yield from () if row[0] == "Rounding" else cells
        case Branch(label, details, _, children):
            yield label, *details
            for below in children:
                yield from texts(below, features)


def numbers_of(report, features=(), **view):
    """Each key with its number as it is printed, and whatever has no key."""
    keyed = []
    bare = []
    for block in report._document(View(**view), True).blocks:
        for text in texts(block, features):
            words = (span for span in spans(text) if isinstance(span, str))
            bare += [x for x in words if re.search(DECIMAL, GIVEN.sub("", x))]
            for numeral in numerals([Paragraph(text)]):
                if numeral.source and numeral.source.key:
                    keyed.append((numeral.source.key, numeral.text))
                elif not re.fullmatch(r"−?\d+|0\.0+", numeral.text):
                    bare.append(f"{numeral.text} in {block}"[:300])
    return keyed, bare


def kind_of(key, features):
    parts = ["" if part in features else part for part in re.sub(r"\[.*?\]", "", key).split(".")]
    return re.sub(r"\d+|\b[LR]+\b|root", "", ".".join(parts))


def assert_all_known(derive, reports, features, **view):
    """Every number has a key, and the first and the last of each kind of key are derived."""
    first = {}
    last = {}
    for report in reports:
        keyed, bare = numbers_of(report, features, **view)
        assert bare == []
        for key, text in keyed:
            first.setdefault(kind_of(key, features), (key, text))
            last[kind_of(key, features)] = key, text
    for key, text in {*first.values(), *last.values()}:
        derived = json.loads(derive(key).to_json())
        digits, _, power = text.replace("−", "-").partition("e")
        last_digit = 10.0 ** (int(power or 0) - len(digits.partition(".")[2]))
        # A change is printed as the difference of two rounded numbers.
        slack = last_digit * (1.01 if key.startswith("change.") else 0.51)
        assert derived["value"] == pytest.approx(float(read_back(text)), 1e-6, slack), key
        if expression := derived["steps"][derived["key"]]["expression"]:
            calculated = calculate(expression, derived["steps"])
            assert calculated == pytest.approx(derived["value"], 1e-4, 1e-4), key
    return set(first)


def one_quick(count):
    return [0, *(pytest.param(i, marks=pytest.mark.slow) for i in range(1, count))]


def pages_of(model, rows, has_shap=True):
    shap = [model.shap(rows)] if has_shap else []
    return [model, model.predict(rows), model.importance(), *shap]


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("number", one_quick(5))
def test_saved_models(library, number, tmp_path):
    case = trained(library, number, tmp_path)
    has_one_target = np.ndim(case.y) == 1
    test = {"test": case.X[:9].assign(y=np.asarray(case.y)[:9])} if has_one_target else {}
    model = gbexplain.load(case.model, **test)
    forest = model._subject.model.forest
    rows = case.X[:2]
    pages = pages_of(model, rows, forest.has_covers and not forest.linear)
    assert_all_known(partial(model.derive, rows=rows), pages, list(case.X))


@pytest.mark.parametrize("seed", range(5))
def test_runs(seed):
    columns, options = any_problem(seed)
    run = gbexplain.run(columns, **options)
    pages = run.predict(id=[1, 2]), run.shap(id=[1, 2]), run.importance()
    assert_all_known(partial(run.derive, id=[1, 2]), pages, list(columns))


def test_pages_that_leave_things_out():
    model = gbexplain.load(boosted(60))
    pages = [*pages_of(model, ROWS), model.shap(ROWS, background=WIDE[50:60])]
    derive = partial(model.derive, rows=ROWS, background=WIDE[50:60])
    kinds = assert_all_known(derive, pages, list(WIDE))
    assert {
        *("shap.row.others", "shap.row..others", "predict_margin.row.others"),
        *("predict_total.row.others", "mean_shap.", "mean_shap_background."),
        *("shap.row.iteration..leaf.reach", "shap_background.row.iteration..leaf"),
    } <= kinds


@pytest.mark.slow
@pytest.mark.parametrize("method", ["sigmoid", "isotonic"])
def test_a_calibration(method):
    from sklearn.calibration import CalibratedClassifierCV
    from xgboost import XGBClassifier

    trees = XGBClassifier(n_estimators=3, max_depth=2, n_jobs=1)
    fitted = CalibratedClassifierCV(trees, method=method, cv=2).fit(WIDE, Y.median() < Y)
    model = gbexplain.load(fitted)
    derive = partial(model.derive, rows=ROWS)
    assert "predict_after.row.line" in assert_all_known(derive, [model.predict(ROWS)], list(WIDE))
    value = fitted.predict_proba(ROWS)[0, 1]
    assert json.loads(model.why(f"{value:.6f}", rows=ROWS).to_json())["matches"]


@pytest.mark.parametrize("number", one_quick(4))
def test_two_models(number):
    if number == 0:
        table = {"x": [1, 2, 3, 4, 5, 6], "base": [1, 1, 2, 2, 1, 2], "y": list("aababb")}
        pair = gbexplain.run(table, positive="a"), gbexplain.run(table, positive="b", eta=0.2)
    elif number == 1:
        pair = boosted(5), boosted(8, learning_rate=0.1), ROWS
    else:
        kind = ["default", "grade"][number - 2]
        pair = lender.fitted(kind), lender.fitted(kind, 500), lender.table()[500:520]
    compared = gbexplain.compare(*pair)
    assert "mean_gap" in assert_all_known(compared.derive, [compared], list(WIDE))


@pytest.mark.slow
def test_the_other_features_of_a_run():
    wide = WIDE.assign(p=WIDE.a * WIDE.b, q=WIDE.c * WIDE.d, r=WIDE.e * WIDE.f, y=Y)
    run = gbexplain.run(wide, depth=3, iterations=12)
    keyed = dict(numbers_of(run, list(wide), detail="brief")[0])
    entries = json.loads(run.to_json())["importance"][15:]
    for name, field in (("splits", "splits"), ("total_gain", "gain"), ("share", "share")):
        key = f"importance.{name}.others[features]"
        assert key in keyed
        value = json.loads(run.derive(key).to_json())["value"]
        assert value == pytest.approx(sum(entry[field] for entry in entries))
        assert value > 0


@pytest.mark.parametrize("vary", ["lambda=0,1", "base=100,150", "gamma=0,5000", "algo=gb,xgb"])
def test_runs_side_by_side(vary):
    assert numbers_of(compare("house", {}, vary), ["η", "y", "Price"])[1] == []


def test_a_key_opens_by_itself():
    """As a click does. 142.89 is the third house's prediction, which only a model has a key for."""
    run = start("house", {})
    for key, value in (("L.weight", -15.5), ("data.Price.3", 150), ("predict.3", 142.8917)):
        page, number = find_number(run, key, Asked(), View())
        assert number.value == pytest.approx(value, abs=1e-4)
        assert definition(page, number)
    with pytest.raises(gbexplain.InputError, match="not one number"):
        find_number(run, "residuals", Asked(), View())


@pytest.mark.slow
def test_why_finds_them_with_no_key():
    test = WIDE[:9].assign(y=Y[:9] / 10)
    model = gbexplain.load(boosted(35), test=test)
    compared = gbexplain.compare(boosted(5), boosted(8), ROWS)
    wanted = "others", "mean_shap", "held_out", "leaf[", "gap", "change"
    for why, pages in (
        (partial(model.why, rows=ROWS), pages_of(model, ROWS)),
        (compared.why, [compared]),
    ):
        keyed = [each for page in pages for each in numbers_of(page, digits=8)[0]]
        for word in wanted[4:] if pages == [compared] else wanted[:4]:
            key, text = next(each for each in keyed if word in each[0])
            assert key in [x["key"] for x in json.loads(why(text).to_json())["matches"]]


@pytest.mark.slow
def test_two_models_on_the_command_line():
    fitted = boosted(5), boosted(8)
    fitted[0].save_model("old.json")
    fitted[1].save_model("new.json")
    ROWS.to_csv("rows.csv", index=False)
    flags = "--rows rows.csv --vary model=old.json,new.json"
    gap = abs(fitted[1].predict(ROWS) - fitted[0].predict(ROWS))[1]
    page = prose(f"compare {flags} --keys")
    assert f"gbexplain derive {flags}" in page
    assert "{gap.row2}" in page
    assert as_json(f"derive {flags} gap.row2")["value"] == pytest.approx(gap, 1e-4)
    assert as_json(f"why {flags} --got {gap:.6f}")["matches"][0]["key"] == "gap.row2"
    assert "Did you mean" in refusal(f"derive {flags} gaps.row2")
    assert "give its --eta" in refusal("derive house --vary eta=0.1,0.2 base")
