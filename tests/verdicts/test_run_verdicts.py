"""What the pages of `run` and `split` conclude, held to a run by brute force."""

import math
import random
import re
from fractions import Fraction

import pytest

import gbexplain
from tests.shell import prose, write
from tests.verdicts.brute_runs import NO_SPLIT, Run, problem
from tests.verdicts.run_pages import close, listed, number, page_of, says, section, tables

BLOCKS = {"--min-leaf": "a side has fewer than", "--min-child-weight": "a side has an H below"}


def name(cut):
    return f"“{cut.text}”" if cut.text == NO_SPLIT else cut.text


def names(cuts):
    quoted = [f"“{cut.text}”" if "," in cut.text else name(cut) for cut in cuts]
    return listed(quoted[:3] + [f"{len(cuts) - 3} more"] * (len(cuts) > 3))


def words(run):
    """What the score is called, and how a winner's compares."""
    stump = {"error": "weighted error", "gini": "weighted Gini"}.get(run.options.get("stump"))
    return {"xgb": ("gain", "more"), "gb": ("SSE", "less")}.get(
        run.options["algo"], (stump, "less")
    )


def tie_rule(winner, rival):
    if rival.text == NO_SPLIT:
        return "a split"
    if winner.feature != rival.feature:
        return "the first feature"
    if winner.condition == rival.condition:
        return "sending missing values left"
    if rival.condition.endswith("present"):
        return "the one listed first"
    return "the lowest threshold" if "<" in winner.condition else "the first value"


def check_table(node, text):
    rows = [row for table in tables(text) for row in table]
    assert [row[0] for row in rows] == [cut.text for cut in node.cuts]
    for cut, row in zip(node.cuts, rows, strict=True):
        mark = ""
        if node.is_forced and cut.divides_as(node.chosen):
            mark = "forced"
        elif cut.blocked:
            mark = "blocked"
        elif node.rank(cut) == 1 and (node.chosen or cut.gain > 0):
            mark = "best" if cut is node.best else "tied"
        has_marks = not re.search(r"\d", row[-1])
        assert (row[-1] if has_marks else "") == mark, row
        assert number(row[-1 - has_marks]) == close(cut.score)
    for flag, reason in BLOCKS.items():
        count = sum(cut.blocked == flag for cut in node.cuts)
        stated = re.findall(rf"(\d+) candidates? (?:is|are) blocked: {reason} [^(]*\({flag}", text)
        assert stated == [str(count)] * bool(count)


def check_winner(run, node, text):
    chosen, (score, ahead) = node.chosen, words(run)
    opening = f"{'“No split”' if chosen.text == NO_SPLIT else chosen.text} wins with {score} #"
    lower = [cut for cut in node.allowed if cut.gain < chosen.gain]
    if tied := node.tied_with(chosen):
        rules = ", then to ".join(dict.fromkeys(tie_rule(chosen, x) for x in tied[2::-1]))
        says(text, f"{opening}, tied with {names(tied)}. A tie goes to {rules}.", chosen.score)
    elif lower:
        second = max(lower, key=lambda cut: cut.gain)
        lead = chosen.gain - second.gain
        says(text, f"{opening}, which is # {ahead} than {name(second)}.", chosen.score, lead)
    else:
        allowed = " allowed" * (len(node.cuts) > 1)
        says(text, f"{opening}. It is the only candidate{allowed}.", chosen.score)


def check_forced(run, node, text):
    chosen, best, (score, ahead) = node.chosen, node.best, words(run)
    opening, tied = f"{chosen.text} is forced, with {score} #. ", node.tied_with(chosen)
    numbers = [chosen.score]
    if chosen.blocked:
        standing = f"It would not be allowed otherwise: {BLOCKS[chosen.blocked]}"
    elif best is None:
        standing = "None of the candidates listed is allowed."
    elif chosen.gain > best.gain:
        standing = f"It beats every candidate listed, of which the best is {best.text} with #."
        numbers += [best.score]
    elif chosen.gain < best.gain:
        standing = f"{name(best)} would have won with #, which is # {ahead}."
        numbers += [best.score, best.gain - chosen.gain]
    elif best.divides_as(chosen):
        standing = f"It is also the best candidate{f', tied with {names(tied)}' if tied else ''}."
    else:
        winner = "which" if len(tied) == 1 else f"and {best.text}"
        standing = f"It is tied with {names(tied)}, {winner} would have won the tie."
    says(text, opening + standing, *numbers)


def check_alike(node, cut, text):
    twins = [
        (other.text, ", with left and right swapped" * (other.left != cut.left))
        for other in node.cuts
        if other.divides_as(cut) and other.text != cut.text
    ]
    assert re.findall(r"divides the rows just as the candidate (.*) does(.*)\.", text) == twins


def check_missing(run, node, cut, text):
    others = [
        other
        for other in [*node.cuts, *node.typed]
        if other.condition == cut.condition and other.missing != cut.missing
    ]
    if not others:
        assert "with missing values on the" not in text
        return
    count = sum(run.columns[cut.feature][i] is None for i in node.rows)
    sentence = (
        f"{count} {'row has' if count == 1 else 'rows have'} no {cut.feature}. The {words(run)[0]} "
        f"is # with missing values on the {cut.missing}, and # with them on the "
        f"{others[0].missing}."
    )
    says(text, sentence, cut.score, others[0].score)


def check_leaf(run, node, text):
    opening = f"Node {node.path} stays a leaf" if node.path else "This tree makes no split"
    if node.stop == NO_SPLIT:
        says(text, f"{opening}, so every row gets the same vote.")
    elif node.stop == "no gain" and node.is_pure:
        says(text, ", so there is nothing to separate")
    elif node.stop == "no gain":
        reason = f"no candidate that is allowed gains anything. The best, {node.best.text}, has"
        says(text, f"{opening}: {reason} gain #", node.best.gain)
    elif node.stop == "blocked":
        (causes,) = re.findall(f"{opening}: every candidate is blocked, because (.*)", text)
        assert set(re.findall(r"\((--[a-z-]+)\)", causes)) == {cut.blocked for cut in node.cuts}
    else:
        reason = {
            "alike": "the rows are alike in every feature",
            "leaves": f"the tree reached its {run.options.get('max_leaves')} leaves first",
            "pruned": "γ leaves none standing",
        }
        says(text, f"{opening}: {reason[node.stop]}.")


def check_pruning(run, tree, text):
    splits = [node for node in tree.values() if node.chosen]
    for node in splits:
        at = (f" at node {node.path}" if node.path else " at the root") * (run.options["depth"] > 1)
        if node.stop:
            verdict = "pruned: its gain, #, is below γ = #."
        elif node.chosen.gain >= run.gamma:
            verdict = "kept: its gain, #, is at least γ = #."
        else:
            why = "a forced split is never pruned" if node.is_forced else "a split under it is kept"
            verdict = f"kept although its gain, #, is below γ = #, because {why}."
        says(text, f"{node.chosen.condition}{at} is {verdict}", node.chosen.gain, run.gamma)
    assert len(re.findall(" is (?:kept|pruned)(?::| although)", text)) == len(splits)


def check_queue(steps, left_over, text):
    def check(entries, nodes):
        found = [entry.split(": ") for entry in entries.split(", ")]
        assert [(path, number(gain)) for path, gain in found] == [
            (node.path or "root", close((node.chosen or node.best).gain)) for node in nodes
        ]

    for (node, waiting), (_, entries, leaf, split) in zip(steps, tables(text)[0], strict=True):
        assert (leaf, split) == (
            node.path or "root",
            node.chosen.text + " (forced)" * node.is_forced,
        )
        check(entries, waiting)
    if left_over:
        check(re.search(r"Still waiting: (.*)\.", text)[1], left_over)
    else:
        says(text, "No leaf has a split left to offer")


def check_drawing(run, tree, text):
    drawn = re.search(r"(?s)text\n(.*?)\n\n", text)
    nodes = sorted(run.kept(tree), key=lambda node: node.path)
    for node, line in zip(
        nodes, drawn[1].strip().splitlines() if drawn else (), strict=bool(drawn)
    ):
        is_tied = not node.stop and not node.is_forced and node.tied_with(node.chosen)
        assert line.endswith("tied") == bool(is_tied), line
        reasons = {
            "leaves": "no more leaves",
            "alike": "nothing to split on",
            "no gain": "no split",
        }
        reasons |= {"blocked": "every split blocked", "one row": "one row"}
        for stop, reason in reasons.items():
            assert (reason in line) == (node.stop == stop and node.path != ""), line


def check_progress(run, m, text):
    if run.is_adaboost:
        (wrong,) = re.findall("The tree gets (.*) wrong", text)
        assert [int(id) - 1 for id in re.findall(r"\d+", wrong)] == run.wrong[m - 1]
        ending = run.ending if m == len(run.trees) else None
        assert ("with ε = 0 no row is left" in text) == (ending == "perfect")
        assert ("no better than chance" in text) == (ending == "chance")
        is_forced = any(node.is_forced for node in run.trees[m - 1].values())
        assert ("would be this one again" in text) == (ending == "chance" and not is_forced)
    elif run.options["loss"] == "squared":
        before, after = run.losses[m - 1 : m + 1]
        if before == after:
            says(text, "The training SSE stays at #.", after)
        else:
            way = "falls" if after < before else "rises"
            says(text, f"The training SSE {way} from # to #.", before, after)


@pytest.mark.parametrize("seed", range(300))
def test_every_verdict_of_a_run(seed):
    columns, options = problem(seed)
    run = Run(columns, options)
    page = page_of(gbexplain.run(columns, **options), all=True)
    for m, tree in enumerate(run.trees, start=1):
        whole = section(page, f"Iteration {m} of {len(run.trees)}")
        for node in (node for node in tree.values() if node.stop not in ("depth", "one row")):
            at = f" at node {node.path}" if node.path else " at the root"
            text = section(whole, "Candidate splits" + at * (options["depth"] > 1))
            if text is None:  # a leaf with nothing to weigh up
                assert (node.is_pure, node.chosen) == (True, None)
                continue
            check_table(node, text)
            if node.chosen:
                (check_forced if node.is_forced else check_winner)(run, node, text)
                check_alike(node, node.chosen, text)
                check_missing(run, node, node.chosen, text)
            if node.stop and (node.stop != "pruned" or not node.path):
                check_leaf(run, node, whole if node.stop == "pruned" else text)
        if run.gamma and tree[""].chosen:
            check_pruning(run, tree, section(whole, "Pruning"))
        if "max_leaves" in options and tree[""].chosen:
            check_queue(*run.queues[m - 1], section(whole, "The order of the splits"))
        check_drawing(run, tree, whole)
        check_progress(run, m, whole)


@pytest.mark.parametrize("seed", range(120))
def test_every_verdict_on_a_typed_split(seed):
    columns, options = problem(seed)
    run, result, dice = (
        Run(columns, options),
        gbexplain.run(columns, **options),
        random.Random(seed),
    )
    m = dice.randint(1, len(run.trees))
    node = dice.choice([node for node in run.trees[m - 1].values() if node.cuts] or [None])
    for cut in dice.sample(node.typed, min(5, len(node.typed))) if node else ():
        typed = cut.text.replace(" in ", " = ")
        text = page_of(result.split(threshold=typed, iteration=m, node=node.path or "root"))
        check_alike(node, cut, text)
        check_missing(run, node, cut, text)
        if cut.blocked:
            says(text, f"It is blocked: {BLOCKS[cut.blocked]}")
        else:
            tied = node.tied_with(cut)
            tie = f", tied with {names(tied)}" if tied else ""
            says(text, f"It ranks {node.rank(cut)} of {len(node.allowed)}{tie}.")
        best = node.best
        if best and not node.is_forced and (cut.blocked or cut.gain < best.gain):
            lead = [best.gain - cut.gain] * (best.gain > cut.gain)
            ahead = f", which is # {words(run)[1]}" * len(lead)
            says(text, f"The best is {name(best)} with #{ahead}.", best.score, *lead)
        else:
            assert "The best is" not in text
        is_made = bool(node.chosen) and node.chosen.divides_as(cut)
        assert ("To go on from this split" in text) == (not is_made or node.stop == "pruned")
        assert ("γ = " in section(text, r"Did it win\?")) == bool(is_made and run.gamma)


@pytest.mark.parametrize("seed", range(60))
def test_the_best_few_of_many_candidates_and_the_best_of_each_feature(seed):
    columns, options = problem(seed)
    dice = random.Random(seed)
    for feature in "abde":
        columns[feature] = [None, *(dice.randint(1, 9) for _ in columns["y"][1:])]
    options |= {"features": sorted("abcdex"), "iterations": 1, "force": []}
    columns = dict(sorted(columns.items()))
    if seed % 2:
        options["force"] = [f"1.root:{dice.choice(Run(columns, options).trees[0][''].typed).text}"]
    root = Run(columns, options).trees[0][""]
    text = section(page_of(gbexplain.run(columns, **options)), "Candidate splits.*")
    ranked = sorted(root.allowed, key=root.rank)
    few = (ranked + [cut for cut in root.cuts if cut.blocked])[:5]
    extra = [x for x in root.cuts if root.chosen and x.divides_as(root.chosen) and x not in few]
    top, *by_feature = tables(text)
    assert [row[0] for row in top] == [cut.text for cut in few + extra]
    says(text, f"the best of {len(root.cuts)} candidates{', and the chosen one' * len(extra)}.")
    firsts = {cut.feature: cut for cut in reversed(ranked) if cut.feature}
    expected = [(cut.text, str(root.rank(cut))) for cut in ranked if cut in firsts.values()]
    assert [[(row[0], row[-1]) for row in rows] for rows in by_feature] == [expected] * (
        len(expected) > 1
    )


@pytest.mark.parametrize("seed", range(150))
def test_the_settings_that_would_make_a_split_do(seed):
    columns, options = problem(seed, ["xgb"])
    dice = random.Random(seed)
    options |= {"force": [], "iterations": 1, "min_leaf": dice.choice([1, 4, 7])}
    options["lambda"] = dice.choice([0, 1, 50])
    page = page_of(gbexplain.run(columns, **options))
    advice = re.search(r"With (--[^\n]*) it would split\.", page)
    if advice:
        assert Run(columns, options).trees[0][""].stop
        for flag, value in re.findall(r"--(\S+) (\S+)", advice[1]):
            options[flag.replace("-", "_")] = Fraction(value)
        assert Run(columns, options).trees[0][""].stop is None
    else:
        lifted = options | {"lambda": 0, "gamma": 0, "min_leaf": 1, "min_child_weight": 0}
        assert not Run(columns, options).trees[0][""].stop or Run(columns, lifted).trees[0][""].stop


@pytest.mark.parametrize("seed", range(90))
def test_they_do_under_a_library_or_a_limit_too(seed):
    columns, options = problem(seed, ["xgb"])
    options |= {"force": [], "iterations": 1, "min_leaf": 1}
    options |= [{"like": "xgboost"}, {"like": "lightgbm"}, {"max_delta_step": 0.3}][seed % 3]
    result = gbexplain.run(columns, **options)
    advice = re.search(r"With (--[^\n]*) it would split\.", page_of(result, detail="brief"))
    for flag, value in re.findall(r"--(\S+) (\S+)", advice[1] if advice else ""):
        options[flag.replace("-", "_")] = value
    is_leaf = gbexplain.run(columns, **options).trace.tree().root.stop is not None
    assert is_leaf == (result.trace.tree().root.stop is not None and not advice)


@pytest.mark.parametrize("seed", range(60))
def test_what_the_bins_cost(seed):
    columns, options = problem(seed, ["xgb", "gb"])
    options |= {"features": ["c", "x"], "force": [], "iterations": 1, "min_leaf": 1}
    root = Run(columns, options).trees[0][""]
    page = page_of(gbexplain.run(columns, **options, max_bin=2), all=True)
    (edge,) = [number(row[-1]) for row in tables(section(page, "The bins"))[0]]
    sides = [{i for i in root.rows if (columns["x"][i] or math.nan) < edge}]
    missing = {i for i in root.rows if columns["x"][i] is None}
    offered = [x for x in root.allowed if "<" not in x.text or set(x.left) - missing in sides]
    gain = max((cut.gain for cut in offered), default=0)
    text = section(page, "Candidate splits.*")
    if gain <= 0:
        assert " wins with " not in text
    elif gain == root.best.gain:
        says(text, "the bins cost no gain here.")
    else:
        says(text, f"Trying every gap would find {root.best.text}, which the bins do not offer")
        lost = re.search(r"Gain lost.*?([\d.]+)\$", text)[1]
        assert number(lost) == close(root.best.gain - gain)


def test_a_category_of_the_same_size_is_no_mirror_image():
    write("towns.csv", "Town,Price\nEast,140\nEast,150\nNorth,120\nNorth,130\nSouth,200\nSouth,210")
    # The mean is 158.33. South has G = ∓93.33 and gains G²/3 + G²/5, and North has G = ±66.67.
    page = prose("run towns.csv -n 1")
    assert "Town = South wins with gain 4645.93, which is 2275.56 more than Town = North." in page
    assert "divides the rows just as" not in prose("split picnic --category rain")
