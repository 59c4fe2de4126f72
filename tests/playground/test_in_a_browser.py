"""The served playground, used as a visitor uses it."""

import json

import pytest
from playwright.sync_api import expect

from gbexplain.problem.options import METHODS
from tests.playground.test_files_and_links import HOUSES, workbook
from tests.playground.visits import (
    cell,
    command,
    drop,
    follow,
    number,
    paste,
    saved,
    slide,
    type_in,
)
from tests.playgrounds import keyed_numbers, seeded_link, served, settled
from tests.shell import output, refusal, write

GAIN = "iteration1.root.gain"
LEFT = "iteration1.L.weight"


def test_a_slider_redraws_and_back_and_reload_work(visit, local):
    page = visit(local)
    expect(number(page, GAIN)).to_have_text("2242.33")
    slide(page, "lambda", "4")
    expect(number(page, LEFT)).to_have_text("−8.86")
    assert "changed" in number(page, LEFT).get_attribute("class")
    assert not number(page, "iteration1.L.G").get_attribute("class")
    expect(page.locator("#changes")).to_contain_text("Penalty λ from 1 to 4")
    assert command(page) == "run house.csv --lambda 4"
    slide(page, "gamma", "1500")
    expect(page.locator("#changes")).to_contain_text("is pruned")
    page.reload()
    expect(settled(page).locator("#set-gamma")).to_have_value("1500")
    page.go_back()
    expect(page.locator("#set-gamma")).to_have_value("0")
    expect(number(page, LEFT)).to_have_text("−8.86")
    page.go_back()
    expect(number(page, LEFT)).to_have_text("−15.50")


@pytest.mark.slow
def test_the_settings_are_used_without_losing_the_readers_place(visit, local):
    page = visit(local)
    page.evaluate("scrollTo(0, 900)")
    slide(page, "lambda", "4")
    page.keyboard.press("Shift+Tab")
    page.keyboard.type("2\n")
    assert settled(page).evaluate("scrollY") == pytest.approx(900, abs=20)


@pytest.mark.slow
def test_a_drag_is_one_step_back(visit, local):
    page = visit(local)
    box = page.locator("#slide-lambda").bounding_box()
    middle = box["y"] + box["height"] / 2
    page.mouse.move(box["x"] + box["width"] * 0.25, middle)
    page.mouse.down()
    for share in (0.4, 0.6, 1):
        page.mouse.move(box["x"] + box["width"] * share, middle)
        settled(page)
    expect(page.locator("#changes")).to_contain_text("from 1 to 100")  # before it is let go
    page.mouse.up()
    page.wait_for_url("**lambda=100")
    page.go_back()
    expect(number(page, LEFT)).to_have_text("−15.50")


@pytest.mark.slow
def test_a_number_opens_down_to_a_cell_and_stays_open(visit, local):
    page = visit(local)
    number(page, LEFT).click()
    way = "iteration1.L.G", "iteration1.gradients.1", "iteration1.residuals.1", "data.Price.1"
    for depth, key in enumerate(way, 1):
        number(page, key, within=" ".join([".derivation"] * depth)).press("Enter")
    innermost = page.locator(".derivation").last
    expect(innermost).to_contain_text("It is 120")
    slide(page, "lambda", "4")
    expect(page.locator(".derivation")).to_have_count(5)
    expect(number(page, LEFT, within=".derivation")).to_have_text("−8.86")


def test_forcing_and_asking_why(visit, local):
    page = visit(local)
    page.get_by_role("button", name="Force Size < 950").click()
    expect(number(page, LEFT)).to_have_text("−19.33")
    page.get_by_role("button", name="Remove Forced: Size < 950").click()
    expect(number(page, LEFT)).to_have_text("−15.50")
    assert command(page) == "run house.csv"
    number(page, LEFT).click()
    type_in(page, ".derivation [name=got]", "-20.67")
    expect(page.locator("#why")).to_contain_text("λ")
    expect(page.locator("#why")).to_be_focused()
    assert f"got=-20.67&key={LEFT}" in page.url


@pytest.mark.slow
def test_cells_behave_as_in_a_spreadsheet(visit, local):
    page = visit(local)
    page.click("#add-row")
    for text in ("6", "1300", "4", "250"):
        page.keyboard.type(text)
        page.keyboard.press("Tab")
    expect(number(page, "iteration1.residuals.6")).to_have_text("80")
    page.focus(cell(5, 2))
    paste(page, '5\t10\r\n"6"\t20\r\n7\t30\r\n')
    assert saved(page, "Save the table").endswith("5,1200,5,10\n6,1300,6,20\n,,7,30\n")
    page.click("#add-column")
    page.keyboard.type("Age\n")
    expect(page.locator(cell(1, 3))).to_have_attribute("aria-label", "Age, row 1")
    page.select_option("#example", "iq.yaml")
    settled(page).select_option("#example", label="1. my-table.csv")
    expect(page.locator(cell(0, 3))).to_have_value("Age")


@pytest.mark.slow
def test_back_in_the_middle_of_typing(visit, local):
    page = type_in(type_in(visit(local), cell(1, 3), "99"), cell(2, 3), "777")
    page.keyboard.type("555")
    page.evaluate("() => history.back()")
    expect(page.locator(cell(3, 3))).to_have_value("150")
    expect(page.locator(cell(1, 3))).to_have_value("99")


@pytest.mark.slow
def test_a_flag_in_a_message_sets_itself(visit, local):
    page = visit(local, "data=house.csv&algo=adaboost")
    page.get_by_role("button", name="--algo gb").click()
    expect(page.locator("#title")).to_contain_text("Gradient boosting")


def test_editing_cells(visit, local):
    page = visit(local)
    type_in(page, cell(5, 3), "300")
    expect(number(page, "iteration1.residuals.5")).to_have_text("126")
    page.click("#add-row")
    for column, text in enumerate(["6", "1300", "4", "174"]):
        page.fill(cell(6, column), text)
    page.keyboard.press("Tab")
    expect(number(page, "iteration1.residuals.6")).to_have_text("0")
    type_in(page, cell(0, 3), "Cost, in k")
    expect(page.locator("#set-target")).to_have_value("Cost, in k")
    write("my-table.csv", saved(page, "Save the table"))
    assert saved(page, "Save the JSON") == output(f"{command(page)} --json")
    assert saved(page, "Save the report") == output(f"{command(page)} --format html")
    elsewhere = visit(local, page.url.partition("#")[2])
    expect(elsewhere.locator(cell(6, 3))).to_have_value("174")


@pytest.mark.slow
def test_editing_an_example_keeps_its_settings(visit, local):
    page = visit(local)
    page.select_option("#example", "iq.yaml")
    type_in(settled(page), cell(1, 1), "21")
    assert "--gamma 130" in command(page)
    expect(number(page, "iteration1.residuals.1")).to_have_text("−9")


@pytest.mark.slow
def test_pasting_dropping_and_choosing_the_target(visit, local):
    page = paste(visit(local), "Hours\tMark\tSleep\r\n1\t40\t7\r\n2\t50\t8\r\n4\t90\t6\r\n")
    expect(page.locator("#set-target")).to_have_value("Sleep")
    page.select_option("#set-target", "Mark")
    expect(number(page, "iteration1.residuals.3")).to_have_text("30")
    drop(page, "houses.xlsx", workbook())
    expect(number(page, GAIN)).to_have_text("2242.33")
    expect(page.locator("#notes")).to_contain_text("--sheet chooses another")
    page.reload()
    expect(settled(page).locator("#notes")).to_contain_text("--sheet chooses another")
    elsewhere = visit(local, page.url.partition("#")[2])
    assert command(elsewhere) == "run my-table.csv --header"


@pytest.mark.slow
def test_a_table_too_long_for_a_link_survives_a_reload(visit, local):
    content = "x,y\n" + "".join(f"{i},{i % 7}\n" for i in range(3000))
    page = drop(visit(local), "long.csv", content.encode())
    assert len(page.url) < 200
    type_in(type_in(page, cell(1, 1), "8"), cell(2, 1), "9").reload()
    expect(page.locator(cell(2, 1))).to_have_value("9")
    page.go_back()
    expect(page.locator(cell(2, 1))).to_have_value("1")
    expect(page.locator("#page-words")).to_have_text("Rows 1–25 of 3000")
    expect(visit(local, page.url.partition("#")[2]).locator("#fault")).to_contain_text(
        "Open that file"
    )


@pytest.mark.slow
def test_bad_input_is_kept_and_its_message_stands_beside_it(visit, local):
    page = type_in(visit(local), "#set-lambda", "-2")
    assert f"Error: {page.inner_text('#knobs #fault')}" == refusal("run house.csv --lambda -2")
    slide(page, "eta", "0.5")
    expect(page.locator("#set-lambda")).to_have_value("-2")
    expect(page.locator("#set-lambda")).to_have_attribute("aria-invalid", "true")
    assert page.locator("#results").evaluate("results => results.inert")
    type_in(page, "#set-lambda", "2")
    expect(page.locator("#fault")).to_be_hidden()
    type_in(page, "#set-holdout", "2")
    expect(page.locator("#controls-picture #fault")).to_contain_text("--holdout must be")
    follow(page, "data=house.csv&alpha=x")
    page.select_option("#example", "weather.yaml")  # whose method has no such control
    expect(page.locator("#fault")).to_be_hidden()
    follow(page, "data=house.csv")
    type_in(page, cell(2, 3), "13o")
    expect(page.locator("#table #fault")).to_contain_text("13o")
    expect(page.locator(cell(2, 3))).to_have_value("13o")
    expect(page.locator(cell(2, 3))).to_have_attribute("aria-invalid", "true")


@pytest.mark.slow
def test_practice_with_the_keyboard(visit, local):
    page = visit(local)
    page.get_by_role("button", name="Let me try").press("Enter")
    type_in(page, "#answer", "-34 -24 -4 16 46")
    expect(page.locator("#said")).to_contain_text("Right.")
    expect(page.locator("#answer")).to_be_focused()
    expect(page.locator("#picture")).to_be_hidden()
    for button in ("#later", "#earlier"):  # a look at another iteration loses no answer
        page.click(button)
    expect(page.locator("#lesson")).to_contain_text("Question 2 of")
    page.wait_for_url("**typed=*")
    page.reload()
    expect(page.locator("#lesson")).to_contain_text("Question 2 of")


@pytest.mark.slow
def test_a_dropped_model_explains_a_typed_row(visit, local):
    import xgboost

    X = [[int(x) for x in line.split(",")[1:]] for line in HOUSES.splitlines()[1:]]
    fitted = xgboost.XGBRegressor(n_estimators=3).fit([x[:2] for x in X], [x[2] for x in X])
    page = drop(visit(local), "model.json", bytes(fitted.get_booster().save_raw("json")))
    type_in(page, "#row input >> nth=0", "1000")
    type_in(page, "#row input >> nth=1", "3")
    type_in(page, "#goal", "160")
    row = json.loads(saved(page, "Save the JSON of predict"))["rows"][0]
    assert row["prediction"] == pytest.approx(fitted.predict([[1000, 3]])[0])
    expect(page.locator("#lesson h2")).to_have_text(
        ["Its path", "What each feature added", "What would change it"]
    )


@pytest.mark.slow
def test_long_work_shows_progress_and_can_be_cancelled(visit, local):
    page = visit(local, "data=iris.yaml&depth=6")
    page.fill("#set-iterations", "10000")
    page.wait_for_function("() => document.getElementById('progress').value > 0")
    page.click("#cancel")
    expect(page.locator("#fault")).to_contain_text("Cancelled")
    expect(page.locator("#set-iterations")).to_have_value("10000")
    type_in(page, "#set-iterations", "2")
    expect(page.locator("#iteration-words")).to_have_text("1 of 2")


@pytest.mark.slow
def test_text_in_a_link_or_a_file_stays_text(visit, local):
    tag = "<img src=x onerror=alert(1)>"
    table = f'"{tag}",y\n"</script>{tag}",1\n"b{tag}",5\n"c",9\n'
    page = drop(visit(local), f"{tag}.csv", table.encode())
    page.get_by_role("button", name="Force").first.click()
    type_in(settled(page), "#got", tag)
    for tab in ("Predict a row", "Let me try"):
        page.get_by_role("button", name=tab).click()
        assert settled(page).locator("img").count() == 0
    follow(page, f"data=house.csv&eta={tag}")
    expect(page.locator("#fault")).to_contain_text(tag)


@pytest.mark.slow
def test_the_page_opens_on_the_data_that_the_command_names(visit):
    name = write("tables/<b>.csv", HOUSES.replace("Size", "</script>"))
    with served(name, "--lambda", "4") as address:
        page = visit(address)
        expect(number(page, LEFT)).to_have_text("−8.86")
        page.select_option("#example", "iq.yaml")
        settled(page).select_option("#example", label="1. <b>.csv")
        expect(page.locator(cell(0, 1))).to_have_value("</script>")
        assert command(follow(page, "eta=0.5")) == "run '<b>.csv' --eta 0.5 --lambda 4"


@pytest.mark.parametrize("width", [360, 800, 1200, 1920])
@pytest.mark.slow
def test_nothing_is_wider_than_the_window_and_everything_has_a_name(visit, local, width):
    page = visit(local, width=width)
    for link in (
        "data=house.csv&depth=3",
        "data=weather.yaml&tab=row",
        "data=picnic.yaml&tab=practice",
    ):
        follow(page, link).click("#more summary")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        unnamed = page.evaluate(
            """[...document.querySelectorAll("input, select, textarea, button")]
              .filter((x) => x.checkVisibility())
              .filter((x) => !x.ariaLabel && !x.labels.length && !x.innerText)
              .map((x) => x.outerHTML)"""
        )
        assert unnamed == []


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.slow
def test_the_numbers_on_the_page_are_the_command_lines(visit, local, method):
    link, table = seeded_link(method, seed=3)
    write("t.csv", table)
    page = visit(local, link)
    numbers = keyed_numbers(page.inner_html("#lesson"))
    assert len(numbers) > 5
    assert numbers <= keyed_numbers(output(f"{command(page)} --show 1 --format html"))
