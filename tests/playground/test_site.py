"""The static site, built as a teacher builds it and opened from a folder of a plain web host."""

import gzip
import json
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from gbexplain.problem.options import METHODS
from tests.playground.test_files_and_links import SAMPLES, workbook
from tests.playground.visits import command, drop, follow, number, saved, slide, type_in
from tests.playgrounds import keyed_numbers, seeded_link, settled
from tests.shell import REPOSITORY, as_json, attempt, output, refusal, write


def test_without_npm_it_says_what_to_install(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "Install Node.js" in refusal("playground -o site")
    assert not Path("site").exists()


def test_someone_elses_page_is_not_replaced():
    write("site/index.html", "The course")
    assert "left as it is" in refusal("playground -o site")
    assert Path("site/index.html").read_text() == "The course"
    assert "is a file" in refusal("playground -o site/index.html")


def test_a_failed_download_writes_nothing(monkeypatch):
    for name in ("npm", "node"):
        Path(write(f"bin/{name}", "#!/bin/sh\necho no network >&2; exit 1\n")).chmod(0o755)
    monkeypatch.setenv("PATH", str(Path("bin").resolve()))
    assert attempt("playground -o site").err.endswith("It said: no network\n")
    assert not Path("site").exists()


def alike(theirs, ours):
    """The browser's logarithms may differ from this machine's in their last bit."""
    if isinstance(ours, dict):
        return theirs.keys() == ours.keys() and all(alike(theirs[x], ours[x]) for x in ours)
    if isinstance(ours, list):
        return len(theirs) == len(ours) and all(map(alike, theirs, ours))
    return theirs == (pytest.approx(ours, rel=1e-9, abs=1e-9) if isinstance(ours, float) else ours)


@pytest.mark.slow
class TestTheBuiltSite:
    def test_it_is_small_and_names_no_folder_of_this_machine(self, site):
        contents = [path.read_bytes() for path in site.rglob("*") if path.is_file()]
        assert sum(len(gzip.compress(content, 6)) for content in contents) <= 14_000_000
        assert str(REPOSITORY) not in (site / "index.html").read_text(encoding="utf-8")

    def test_the_lesson_can_be_read_with_no_script(self, visit, static):
        page = visit(static, waits=False, java_script_enabled=False)
        expect(number(page, "iteration1.root.gain")).to_have_text("2242.33")
        expect(page.locator("#picture svg").first).to_be_visible()

    def test_a_visit(self, visit, static):
        page = visit(static, waits=False)
        expect(page.locator("#work")).to_contain_text("Starting Python")
        page.locator("#slide-lambda").fill("8")  # what is done meanwhile is not lost
        assert "lambda=4" in page.url
        assert page.evaluate("getComputedStyle(results).opacity") == "0.25"
        expect(number(settled(page), "iteration1.L.weight")).to_have_text("−8.86")
        slide(page, "lambda", "1")
        type_in(page, "#got", "-20.67")
        expect(page.locator("#why")).to_contain_text("λ")
        page.get_by_role("button", name="Let me try").click()
        type_in(page, "#answer", "-34 -24 -4 16 46")
        expect(page.locator("#lesson")).to_contain_text("Right.")
        drop(page, "houses.xlsx", workbook())
        expect(number(page, "iteration1.root.gain")).to_have_text("2242.33")
        for name in ("trace-model.json", "problem.yaml"):
            drop(page, name, (SAMPLES / name).read_bytes())
            shutil.copy(SAMPLES / name, name)
            assert alike(json.loads(saved(page, "Save the JSON")), as_json(command(page)))

        follow(page, "data=iris.yaml&depth=6").fill("#set-iterations", "10000")
        page.wait_for_function("() => document.getElementById('progress').value > 0")
        page.click("#cancel")
        type_in(page, "#set-iterations", "2")
        expect(page.locator("#iteration-words")).to_have_text("1 of 2")

    def test_its_numbers_are_the_command_lines(self, visit, static):
        page = visit(static)
        problems = [seeded_link(method, seed) for method in METHODS for seed in range(6)]
        presets = ("xgboost", "xgboost-exact", "lightgbm&min_leaf=5", "sklearn")
        problems += [(f"data=iris.yaml&iterations=2&like={like}", "") for like in presets]
        problems += [
            (link, "")
            for link in (
                "data=noisy.yaml&like=xgboost&subsample=0.5&seed=4000000000",
                "data=noisy.yaml&algo=forest&seed=4000000000",
                "data=house.csv&fractions=true",
            )
        ]
        for link, table in problems:
            write("t.csv", table)
            typed = command(follow(page, link))
            numbers = keyed_numbers(page.inner_html("#lesson"))
            assert len(numbers) > 5
            assert numbers <= keyed_numbers(output(f"{typed} --show 1 --format html")), typed
            assert alike(json.loads(saved(page, "Save the JSON")), as_json(typed)), typed

    def test_saved_models_give_the_command_lines_answers(self, visit, static):
        import catboost
        import lightgbm
        import pandas
        import xgboost

        X = pandas.DataFrame({"a": range(60), "b": [i * 7 % 11 for i in range(60)]})
        y = (X.a + 5 * X.b > 55).astype(int)
        with_text = X.assign(b=X.b.map("abcdefghijk".__getitem__).astype("category"))
        xgboost.XGBClassifier(n_estimators=5, enable_categorical=True).fit(with_text, y).save_model(
            "x.json"
        )
        lightgbm.LGBMClassifier(
            n_estimators=5, verbose=-1, min_child_samples=2, min_data_per_group=2
        ).fit(with_text, y).booster_.save_model("l.txt")
        catboost.CatBoostClassifier(5, verbose=0, allow_writing_files=False).fit(X, y).save_model(
            "c.json", format="json"
        )
        page = visit(static)
        for name, b in (("x.json", "c"), ("l.txt", "c"), ("c.json", "2")):
            drop(page, name, Path(name).read_bytes())
            type_in(type_in(page, "#row input >> nth=0", "31"), "#row input >> nth=1", b)
            for verb in ("predict", "shap", "whatif"):
                ours = as_json(f"{verb} --model {name} --row a=31,b={b}")
                assert alike(json.loads(saved(page, f"Save the JSON of {verb}")), ours)
