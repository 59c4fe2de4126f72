"""The lessons that come before boosting: one tree, and then a forest of them."""

from gbexplain.document import Equations, Paragraph
from gbexplain.narrate.lessons.trees import Examples
from gbexplain.narrate.page import Blocks, Page, table
from gbexplain.narrate.run.trees import picture
from gbexplain.problem.splits import ROOT
from gbexplain.steps.givens import ALL_TREES
from gbexplain.steps.step import Key, Step


def _of_node(page: Page, name: str, path: str = ROOT) -> Step:
    return page.steps.step(Key(name, 1, 0, path))


def trees(run: Examples) -> Blocks:
    page = run("weather")
    yield Paragraph(
        "A decision tree predicts by asking about one feature at a time. Each place in it is a "
        "node. Rows start at the top node, the root. A split sends each down a branch, until it "
        "reaches a node with no split, a leaf, which gives the answer. For 14 days of tennis:"
    )
    yield picture(page, page.steps.tree(1))
    yield Paragraph(
        "Each node takes the split with the highest gain: the one that unmixes its classes most. "
        "A node with only one class is pure, and needs no split."
    )


def impurity(run: Examples) -> Blocks:
    entropy = run("weather")
    gini = run("weather", criterion="gini")
    yield Paragraph(
        "Impurity is how mixed a node's classes are, from each class's share p of its rows. Gini "
        "is 1 − Σp², and entropy is −Σp × log₂(p). Both are 0 where there is one class, and "
        "highest where the shares are equal. For all 14 days of tennis:"
    )
    yield Equations([("", page.line(_of_node(page, "impurity"))) for page in (gini, entropy)])
    paths = ["Overcast", ROOT, "Sunny"]
    counts = [entropy.steps.group(Key("", 1, 0, path)).by_class for path in paths]
    yield table(
        [
            ("Node", "l", paths),
            *(
                entropy.numbers(name, [each[k] for each in counts])
                for k, name in enumerate(entropy.data.classes or ())
            ),
            gini.numbers("Gini", [_of_node(gini, "impurity", path) for path in paths]),
            entropy.numbers("Entropy", [_of_node(entropy, "impurity", path) for path in paths]),
        ]
    )
    yield Paragraph("Where the target is a number, the impurity is the mean squared error.")


def information_gain(run: Examples) -> Blocks:
    page = run("weather")
    root = page.steps.tree(1).root
    yield Paragraph(
        "A split's information gain is the entropy that it takes away: the node's, less what is "
        "left after it, in which each branch counts by its share of the rows. For "
        f"{root.split and root.split.text}, on 14 days of tennis:"
    )
    yield Equations([("", page.line(_of_node(page, name))) for name in ("split_impurity", "gain")])
    rules = [candidate.rule for candidate in root.candidates]
    columns = [
        page.numbers(header, [page.steps.step(Key(name, 1, 0, ROOT, rule)) for rule in rules])
        for header, name in (("Gain", "gain"), ("Gain ratio", "gain_ratio"))
    ]
    yield table([("Split", "l", [candidate.text for candidate in root.candidates]), *columns])
    yield Paragraph(
        "The highest gain wins. Many small branches gain too easily, so the gain ratio divides by "
        "the entropy of the branches' sizes."
    )


def pruning(run: Examples) -> Blocks:
    page = run("house", algo="tree", features="Size", ccp_alpha=85)
    yield Paragraph(
        "A tree that is grown to the end learns its rows by heart. To prune is to turn a split "
        "back into a leaf. A split's α is the training error that this adds, for each leaf that "
        "it saves. The split with the lowest, the weakest link, goes first. On five houses:"
    )
    splits = [node for node in page.steps.tree(1).nodes if node.grown.split]
    splits.sort(key=lambda node: _of_node(page, "effective_alpha", node.path).value)
    verdicts = [_of_node(page, "pruned", node.path).value for node in splits]
    yield table(
        [
            ("Split", "l", [page.split_text(page.steps.division(node)) for node in splits]),
            page.numbers("α", [_of_node(page, "effective_alpha", node.path) for node in splits]),
            ("With --ccp-alpha 85", "l", ["pruned" if is_cut else "kept" for is_cut in verdicts]),
        ]
    )
    yield Paragraph(
        "This is cost-complexity pruning. Choose the limit on rows that were kept out of training, "
        "since pruning never helps on the training rows. XGBoost prunes by γ instead."
    )


def _of_row(page: Page, name: str, tree: int, row: int) -> Step:
    return page.steps.step(Key(name, tree, cell=row))


def _sample(page: Page, tree: int) -> str:
    rows = page.shown_rows
    ids = [[page.data.row_id(row)] * _of_row(page, "draws", tree, row).value for row in rows]
    return ", ".join(name for copies in ids for name in copies)


def bagging(run: Examples) -> Blocks:
    page = run("house", algo="forest", n=3)
    numbers = range(1, page.settings.iterations + 1)
    yield Paragraph(
        "A deep tree changes a lot when its rows change a little. Bagging grows many, and takes "
        "the mean of their answers, which changes less. Each gets a bootstrap sample: as many "
        "rows as the table has, drawn at random, so that some come twice and some never."
    )
    answers = [_of_row(page, "answers", tree, 0) for tree in numbers]
    yield table(
        [
            ("Tree", "l", list(map(str, numbers))),
            ("Houses drawn", "l", [_sample(page, tree) for tree in numbers]),
            page.numbers("Its price for house 1", answers),
        ]
    )
    yield Equations([("House 1", page.line(_of_row(page, "predictions", numbers[-1], 0)))])
    error = page.steps.step(Key("out_of_bag_error", numbers[-1], ALL_TREES))
    yield Paragraph(
        (
            "A row that a tree did not draw is out-of-bag, and can test it. Predicting each such "
            "house by only the trees that left it out gives a mean squared error of ",
            page.figures.of(error),
            ".",
        )
    )


def forests(run: Examples) -> Blocks:
    page = run("weather", algo="forest", n=5, max_features=2)
    numbers = range(1, page.settings.iterations + 1)
    yield Paragraph(
        "Bagged trees tend to pick the same strong feature, and so make the same mistakes. In a "
        "random forest each node may choose only among a few features, drawn at random. The trees "
        "differ more, and their mean evens out more of their noise. On 14 days of tennis:"
    )
    roots = [page.steps.tree(tree).root for tree in numbers]
    drawn = [", ".join(candidate.text for candidate in root.candidates) for root in roots]
    day = 2  # the third
    answers = [_of_row(page, "answers", tree, day) for tree in numbers]
    yield table(
        [
            ("Tree", "l", list(map(str, numbers))),
            ("The root draws", "l", drawn),
            ("and splits on", "l", [root.split.text if root.split else "" for root in roots]),
            page.numbers("Share of Yes for day 3", answers),
        ]
    )
    yield Equations([("Day 3", page.line(_of_row(page, "predictions", numbers[-1], day)))])
    yield Paragraph("The forest predicts the class with the highest mean share.")
