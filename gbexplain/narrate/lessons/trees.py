"""The lessons of `learn`: one idea on one screen, with numbers computed from a bundled example."""

from collections.abc import Iterable
from typing import Protocol

from gbexplain.document import Equations, Paragraph, Table
from gbexplain.expression import HALF, Symbol, apply, equal
from gbexplain.narrate.page import Blocks, Page, table
from gbexplain.narrate.run.introduction import formulas_of_rows
from gbexplain.narrate.run.rows import shown_rows
from gbexplain.narrate.run.trees import gamma_verdict
from gbexplain.narrate.worked_line import symbols_of, worked


class Examples(Protocol):
    def __call__(self, example: str, **settings: object) -> Page: ...


def boosting(run: Examples) -> Blocks:
    page = run("house", algo="gb", eta=0.5)
    yield Paragraph(
        "Both combine many trees. Bagging, as in a random forest, grows deep trees independently, "
        "each on a resampled table, and averages them. That evens out their noise: "
        "it lowers variance."
    )
    yield Paragraph(
        "Boosting grows small trees one after another, each fitted to what the ones before it "
        "still get wrong, and adds them up. That removes error the first tree could not reach: "
        "it lowers bias. On five houses:"
    )
    scores = page.trace.scores
    yield table(
        [
            ("Trees", "r", [str(i) for i in range(len(scores))]),
            page.numbers("SSE", [score.total for score in scores]),
        ]
    )


def stumps(run: Examples) -> Blocks:
    one, many = run("house", algo="gb", eta=1, n=1), run("house", algo="gb", eta=1, n=10)
    short, split = one.figures.short, one.trace.tree().root.split
    yield Paragraph(
        "A weak learner is a model that does only a little better than a constant. "
        "The usual one is a stump: a tree with one split, and so only two answers."
    )
    yield Paragraph(
        f"On five houses the best stump asks whether {split and split.text}. "
        f"It brings the SSE from {short(one.trace.scores[0].total)} to "
        f"{short(one.trace.scores[1].total)}. Ten stumps, each correcting the last, bring it to "
        f"{short(many.trace.scores[-1].total)}."
    )
    yield Paragraph(
        "A sum of stumps treats each feature by itself. To learn that one feature changes the "
        "effect of another, trees need depth 2 or more."
    )


def residuals(run: Examples) -> Blocks:
    page = run("house", algo="gb")
    rows = shown_rows(page, 1)
    yield Paragraph(
        (
            "A residual is what a prediction still misses, ",
            equal(Symbol("r"), symbols_of(rows[0].residuals, subscripts=False)),
            ". The next tree is trained on the residuals, not on the target, so adding it moves "
            "each prediction the right way.",
        )
    )
    yield table(
        [
            page.id_column(),
            page.numbers("Price", page.data.y),
            page.numbers(Symbol("F", 0), [row.before.margin for row in rows]),
            page.numbers(Symbol("r"), [row.residuals for row in rows]),
            page.numbers("r after one tree", [row.errors for row in rows]),
        ]
    )
    yield Paragraph(
        "Under other losses, the residual is the negative slope of the loss. "
        "That is the gradient in gradient boosting."
    )


def splits(run: Examples) -> Blocks:
    page = run("house", algo="gb", features="Size")
    found = list(page.trace.tree().root.candidates)
    yield Paragraph(
        "Every threshold between the same two values divides the rows alike, so only one in each "
        "gap is tried: the midpoint. Each side predicts its mean residual, and the SSE adds up "
        "the squared misses. The lowest wins."
    )
    yield table(
        [
            ("Split", "l", [c.text for c in found]),
            page.numbers("SSE", [c.sse for c in found]),
            ("Rank", "r", [str(c.rank) for c in found]),
        ]
    )
    yield Paragraph(
        "Gini and entropy do this job in a tree that predicts classes, as AdaBoost's do. "
        "Gradient boosting's trees predict numbers, even when the model classifies."
    )


def gradients(run: Examples) -> Blocks:
    page = run("dosage-class", n=2)
    rows, y = page.trace.tree(2).rows, page.data.y
    yield Paragraph(
        "The gradient g is the slope of a row's loss as its prediction F moves: "
        "which way is downhill. The hessian h is the curvature: "
        "how soon the slope levels out, and so how far to go."
    )
    lines = []
    for name, each in (("Squared loss", run("house")), ("Logistic loss", page)):
        gradient, hessian = formulas_of_rows(each)[-3:-1]
        lines += [(name, gradient[1]), ("", hessian[1])]
    yield Equations(lines)
    yield Paragraph("After one tree on the dosage example:")
    yield table(
        [
            page.id_column(),
            page.numbers(Symbol("y"), y),
            page.numbers(Symbol("p"), rows.predictions_before),
            page.numbers(Symbol("g"), rows.gradients),
            page.numbers(Symbol("h"), rows.hessians),
        ]
    )


def similarity(run: Examples) -> Blocks:
    page = run("iq")
    tree = page.trace.tree()
    yield Paragraph(
        (
            "Similarity is ",
            apply("Sum", Symbol("r")) ** 2 / (Symbol("n") + Symbol("λ")),
            " under squared loss: add the residuals first, then square. "
            "It is not the sum of their squares.",
        )
    )
    yield Paragraph(
        "Residuals of opposite sign cancel in the sum, so a mixed node scores low: "
        "no one step would help all its rows. XGBoost squares G, which is minus that sum, and the "
        "square is the same. With λ = 0 on the IQ example:"
    )
    yield Equations(
        [
            (
                f"r = {', '.join(map(page.figures.short, tree.rows.residuals[node.rows]))}",
                worked(page.figures, page.steps.group(node).similarity, Symbol("S")),
            )
            for node in tree.nodes
        ]
    )


def gain(run: Examples) -> Blocks:
    page = run("iq")
    root = page.trace.tree().root
    split = page.steps.division(root)
    yield Paragraph(
        "Gain is how much more the two sides of a split score than their parent did alone. "
        "It is large when the split sorts the residuals into groups that point different ways."
    )
    yield Equations([(page.split_text(split), page.line(split.gain, symbols=True))])
    yield Paragraph(
        "The XGBoost paper puts ½ in front and takes γ off. "
        "The library reports the gain without either, as here. The same split wins both ways. "
        "With λ = 0 and squared loss, the gain is exactly the drop in SSE."
    )


def leaf_weight(run: Examples) -> Blocks:
    page = run("house")
    leaf = page.trace.tree().leaves[0]
    yield Paragraph(
        "Add w to the prediction of every row in a leaf. To second order, each row's loss changes "
        "by g w + ½ h w². Sum that over the leaf, add the penalty ½ λ w², and find where the "
        "slope is zero:"
    )
    G, w, curvature = Symbol("G"), Symbol("w"), Symbol("H") + Symbol("λ")
    weight = page.steps.group(leaf).weight
    yield Equations(
        [
            ("Objective", G * w + HALF * curvature * w**2),
            ("Its slope", equal(G + curvature * w, 0)),
            ("Best weight", equal(w, symbols_of(weight, subscripts=False))),
            ("Its value there", -HALF * G**2 / curvature),
            ("Houses, leaf L", worked(page.figures, weight, w)),
        ]
    )
    yield Paragraph(
        "Without its −½, the value there is the similarity score. Note that λ is under the line, "
        "with H."
    )


def root_splits(pages: Iterable[Page]) -> list[str]:
    return [page.trace.tree().root.split_text or "none" for page in pages]


def _on_iq(run: Examples, name: str, symbol: str, values: list[float]) -> Table:
    """The first tree under each value of one setting."""
    pages = [run("iq", gamma=0, **{name: value}) for value in values]
    fixed = pages[0].figures.fixed
    roots = [page.trace.tree().root for page in pages]
    weights = [", ".join(fixed(leaf.weight) for leaf in root.tree.leaves) for root in roots]
    return table(
        [
            pages[0].numbers(symbol, values),
            ("Split", "l", root_splits(pages)),
            ("Gain", "r", [fixed(root.split.gain) if root.split else "" for root in roots]),
            ("Leaf weights", "r", weights),
        ]
    )


def lambda_(run: Examples) -> Blocks:
    yield Paragraph(
        "λ is the L2 penalty on leaf weights. It is added to H, so under squared loss it acts "
        "like λ extra rows whose residual is 0. Weights and gains shrink, most of all in small "
        "leaves. On the IQ example:"
    )
    yield _on_iq(run, "lambda", "λ", [0, 1, 10])


def gamma(run: Examples) -> Blocks:
    page = run("dosage", gamma=130)
    yield Paragraph(
        "γ is the price of a leaf: a split must gain at least γ to stay. "
        "It is not L1 regularisation; that is α."
    )
    yield Paragraph(
        "The tree is grown first and pruned from the bottom up, so a weak split above a strong "
        "one survives. On the dosage example:"
    )
    yield from (
        Paragraph(gamma_verdict(page, node))
        for node in reversed(page.trace.tree().nodes)
        if node.grown.split
    )
    yield Paragraph(
        "XGBoost's exact method prunes like this. Its default method stops at the weak split "
        "instead."
    )


def alpha(run: Examples) -> Blocks:
    yield Paragraph(
        "α is the L1 penalty on leaf weights. It moves G towards zero by α before anything else "
        "is done, so a leaf whose G is within α of zero gets a weight of exactly 0. "
        "λ never does that. On the IQ example:"
    )
    yield _on_iq(run, "alpha", "α", [0, 5, 10])


def eta(run: Examples) -> Blocks:
    pages = [run("house", algo="gb", eta=eta, n=20) for eta in (0.1, 0.3, 1)]
    yield Paragraph(
        "η is the learning rate: the share of each tree that is added. "
        "A small η needs more trees, but no one tree decides much, and that usually predicts new "
        "rows better. The MSE on five houses, under gradient boosting (gb):"
    )
    counts = [1, 4, 20]
    yield table(
        [
            ("Trees", "r", list(map(str, counts))),
            *(
                (
                    f"η = {p.figures.short(p.settings.eta)}",
                    "r",
                    [p.figures.fixed(p.trace.scores[i].mean) for i in counts],
                )
                for p in pages
            ),
        ]
    )


def outliers(run: Examples) -> Blocks:
    pages = {
        "squared, λ = 0": run("outlier", reg_lambda=0, n=1),
        "squared, λ = 5": run("outlier", reg_lambda=5, n=1),
        "absolute": run("outlier", algo="gb", loss="absolute", eta=1, n=1),
    }
    first = next(iter(pages.values()))
    yield Paragraph(
        f"One delivery took {first.figures.short(first.data.y.max())} minutes. "
        "Under squared loss its huge residual earns it a leaf of its own. "
        "λ damps such a small leaf. Absolute loss looks only at each residual's sign, so the "
        "size does not matter. After one tree:"
    )
    predictions = [page.trace.predictions[first.data.y.argmax()] for page in pages.values()]
    yield table(
        [
            ("Loss", "l", list(pages)),
            ("Split", "l", root_splits(pages.values())),
            first.numbers("Prediction for that row", predictions),
        ]
    )


def held_out_table(page: Page, iterations: set[int]) -> Table:
    shown = sorted(iterations)
    totals = list(map(page.steps.totals, shown))
    return table(
        [
            ("Trees", "r", list(map(str, shown))),
            page.numbers("Training MSE", [each.mean_loss for each in totals]),
            page.numbers("Held-out MSE", [each.held_out_mean_loss for each in totals]),
            ("", "l", ["best" if i == page.trace.best_iteration else "" for i in shown]),
        ]
    )


def overfitting(run: Examples) -> Blocks:
    page = run("noisy")
    yield Paragraph(
        "Given enough trees, boosting fits its training rows exactly, noise and all. "
        "Only rows that it never saw show when it has stopped learning and started memorising. "
        "On a noisy wave:"
    )
    yield held_out_table(page, {0, 1, page.trace.best_iteration or 0, page.settings.iterations})
    yield Paragraph(
        "To hold it back: stop at the best iteration, grow shallower trees, lower η, or raise λ "
        "or γ."
    )


def gb_vs_xgb(run: Examples) -> Blocks:
    pages = [run("house", algo="gb"), run("house", reg_lambda=0), run("house", reg_lambda=1)]
    weights = [page.figures.fixed(page.trace.tree().leaves[0].weight) for page in pages]
    yield Paragraph(
        "XGBoost is gradient boosting with two changes: it chooses splits with the hessian as "
        "well as the gradient, and it builds the penalties λ, γ and α into that choice. "
        "With squared loss and no penalties, the two make the same trees."
    )
    yield Paragraph(
        f"On five houses, the first left leaf is {weights[0]} under gb, {weights[1]} under xgb "
        f"with λ = 0, and {weights[2]} with λ = 1."
    )
    yield Paragraph(
        "The library is also fast. Within one tree it searches features in parallel, over "
        "presorted or binned columns. The iterations stay sequential: "
        "each needs the residuals that the last one left."
    )
