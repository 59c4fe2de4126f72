"""The controls, what a change of one is said to have done, and where a fault is shown."""

import re

import pytest

from gbexplain.problem.options import METHODS, OPTIONS
from tests.playgrounds import ask, seeded_link, shown, words_in
from tests.shell import as_json, refusal, write


def controls(state, place=None):
    listed = ask("view", state)["controls"]
    return {each["name"]: each for each in listed if place in (None, each["place"])}


@pytest.mark.parametrize(
    ("state", "names"),
    [
        ("data=house.csv", "algo lambda gamma eta depth iterations"),
        ("data=house.csv&algo=gb", "algo eta depth iterations"),
        ("data=house.csv&algo=tree", "algo depth"),
        ("data=weather.yaml", "algo criterion depth"),
        ("data=weather.yaml&algo=forest", "algo criterion depth iterations max_features"),
    ],
)
def test_the_knobs_are_those_of_the_method(state, names):
    assert list(controls(state, "knobs")) == names.split()


def test_nearly_every_option_has_a_control_somewhere():
    states = [f"data=picnic.yaml&algo={method}" for method in METHODS]
    states += [f"data=house.csv&{x}" for x in ("like=lightgbm", "like=xgboost", "loss=tweedie")]
    states += ["data=house.csv&algo=gb&loss=huber", "data=house.csv&gradients=Price"]
    offered = {name for state in states for name in controls(state)}
    assert set(OPTIONS) - offered == {
        *(
            "model",
            "test",
            "sheet",
            "categories",
            "force",
            "no_force",
            "show",
            "keys",
            "fragment",
            "jobs",
        )
    }


def test_a_control_shows_the_value_in_use():
    knobs = controls("data=iq.yaml&eta=0.25")
    assert [knobs[name]["value"] for name in ("lambda", "gamma", "eta")] == ["0", "130", "0.25"]
    assert [knobs[name]["is_set"] for name in ("gamma", "eta")] == [False, True]
    assert all(knobs[name]["value"] in knobs[name]["choices"] for name in ("gamma", "eta"))
    depth = controls("data=weather.yaml")["depth"]
    assert depth["value"] == depth["choices"][-1] == ""


@pytest.mark.parametrize("table", ["house.csv", "picnic.yaml", "iris.yaml"])
def test_the_last_stop_of_gamma_is_the_first_that_prunes_every_split(table):
    *_, before, last = controls(f"data={table}")["gamma"]["choices"]
    for gamma, is_pruned in ((before, False), (last, True)):
        trees = as_json(f"run {table} --gamma {gamma} -n 1")["iterations"][0]["trees"]
        assert all(tree["nodes"][0]["stop"] == "pruned" for tree in trees) == is_pruned


def test_another_methods_settings_wait_unused():
    page = shown("data=house.csv&lambda=5&like=xgboost&loss=poisson&algo=gb")
    assert page["commands"]["run"] == "gbexplain run house.csv --algo gb"
    assert not any(each["is_set"] for each in page["controls"] if each["name"] != "algo")
    assert "lambda=5" in page["link"]


def changes(before, now):
    return words_in(shown(now, before=before)["html"]["changes"])


def test_what_changed_in_a_leaf():
    assert changes("data=house.csv", "data=house.csv&lambda=4") == (
        "Penalty λ from 1 to 4 Iteration 1 Was Now "
        "Node L w = −15.50 w = −8.86 Node R w = 20.67 w = 10.33"  # −62 / 7 and 62 / 6
    )


def test_what_changed_in_a_split():
    pruned = changes("data=house.csv", "data=house.csv&gamma=2500")
    assert "The root Size < 1050 Size < 1050 is pruned: w = 0.00" in pruned
    assert "Node L w = −15.50 not there" in pruned
    assert pruned.endswith("The splits differ in iterations 2 and 3 too.")
    forced = changes("data=house.csv", "data=house.csv&force=Size<950")
    assert "The root Size < 1050 Size < 950 (forced)" in forced
    later = changes("data=house.csv", "data=house.csv&gamma=1000")
    assert "Iteration 1 has the same splits and leaves" in later


def test_no_change_is_claimed_for_a_new_name_or_the_same_value():
    assert changes("data=house.csv", "data=house.csv&lambda=1").startswith("What changed")
    links = [f"data=t.csv&text.t.csv={name},y%0A1,1%0A2,5%0A3,20" for name in ("Size", "Area")]
    assert "differ" not in changes(*links)


def first_trees(link):
    """By the trace: each node's split, or its weight and any split that it lost."""
    command = shown(link)["commands"]["run"].removeprefix("gbexplain ")
    nodes = {}
    for k, tree in enumerate(as_json(command)["iterations"][0]["trees"]):
        for node in tree["nodes"]:
            split = node["split"] and node["split"]["text"]
            if node["kind"] != "removed":
                weight = round(node["weight"], 6) if node["kind"] == "leaf" else None
                nodes[k, node["path"]] = split, weight
    return nodes


@pytest.mark.parametrize("seed", range(20))
def test_the_nodes_said_to_change_are_as_many_as_do(seed):
    link, table = seeded_link("xgb", seed)
    write("t.csv", table)
    link = re.sub("&(gamma|like|lambda|min_data_per_group|cat_\\w+)=[^&]*", "", link) + "&digits=6"
    for setting in ("gamma=1e-9", "gamma=1", "lambda=30"):
        links = link, f"{link}&{setting}"
        old, new = map(first_trees, links)
        n_changed = sum(old.get(node) != new.get(node) for node in old | new)
        markup = shown(links[1], before=links[0])["html"]["changes"]
        listed = markup.partition("<tbody>")[2].partition("</tbody>")[0].count("<tr")
        more = re.search(r"(\d+) more nodes? differ", markup)
        assert listed + (int(more[1]) if more else 0) == n_changed
        assert ("has the same splits and leaves" in markup) == (n_changed == 0)


@pytest.mark.parametrize("seed", range(15))
def test_the_iterations_said_to_differ_are_those_that_do(seed):
    link, table = seeded_link("xgb", seed)
    write("t.csv", table)
    links = [re.sub("&lambda=[^&]*", "", link) + f"&lambda={value}" for value in (0, 30)]
    splits = []
    for each in links:
        trace = as_json(shown(each)["commands"]["run"].removeprefix("gbexplain "))
        splits.append(
            [
                [
                    {x["path"]: x["split"]["text"].partition(",")[0] for x in kept}
                    for tree in iteration["trees"]
                    for kept in [[node for node in tree["nodes"] if node["kind"] == "split"]]
                ]
                for iteration in trace["iterations"]
            ]
        )
    differing = [i for i, (a, b) in enumerate(zip(*splits, strict=True), start=1) if a != b]
    said = changes(*links).partition("The splits differ in")[2]
    assert list(map(int, re.findall(r"\d+", said))) == [i for i in differing if i > 1]


@pytest.mark.parametrize(
    ("fields", "flags", "control"),
    [
        ("lambda=-1", "--lambda -1", "lambda"),
        ("eta=fast&depth=2", "--eta fast --depth 2", "eta"),
        ("target=Prize", "--target Prize", "target"),
        ("holdout=0.95", "--holdout 0.95", "holdout"),
        ("force=Size<5", "--force 'Size<5'", "force"),
        ("algo=magic", "--algo magic", "algo"),
        ("algo=adaboost", "--algo adaboost", "algo"),
        ("decimal=slash", "--decimal slash", "decimal"),
    ],
)
def test_a_fault_has_the_command_lines_message_and_its_control(fields, flags, control):
    reply = ask("view", f"data=house.csv&{fields}")
    assert f"Error: {reply['fault']['message']}" == refusal(f"run house.csv {flags}")
    assert reply["fault"]["control"] == control
    assert reply["html"] == {}
    assert len(reply["sheet"]["rows"]) == 6
    assert control in {each["name"] for each in reply["controls"] if each["is_set"]} | {"force"}


@pytest.mark.parametrize("name", ["my-table.csv", "t.csv"])
def test_a_fault_in_a_cell_names_that_cell(name):
    text = "x,w,y\n1,1,5\n\n2,-3,6\n3,1,7\n"
    write(name, text)
    reply = ask("view", {"data": name, f"text.{name}": text, "weight": "w"})
    assert f"Error: {reply['fault']['message']}" == refusal(f"run {name} --weight w")
    row, column = reply["fault"]["cell"]
    assert reply["sheet"]["rows"][row][column] == "-3"


def test_a_table_that_cannot_be_read_can_still_be_edited():
    reply = ask("view", {"data": "t.csv", "text.t.csv": "x,x,y\n1,2,3\n4,5,6\n"})
    assert reply["fault"]["control"] == "table"
    assert reply["sheet"]["rows"] == [["x", "x", "y"], ["1", "2", "3"], ["4", "5", "6"]]
