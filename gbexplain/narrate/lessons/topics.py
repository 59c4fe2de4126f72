"""`learn` and `examples`: what there is to read, and to run."""

from collections.abc import Callable
from typing import NamedTuple

from gbexplain.document import Block, Code, Document, Heading, Link, Listing, Paragraph, joined
from gbexplain.narrate.lessons import (
    classification,
    decision_trees,
    explaining,
    methods,
    second_order,
    trees,
)
from gbexplain.narrate.lessons.trees import Examples
from gbexplain.narrate.meanings import MEANINGS
from gbexplain.narrate.page import Blocks, capitalised, table
from gbexplain.problem.errors import InputError, nearest, quoted


class Topic(NamedTuple):
    title: str
    lesson: Callable[[Examples], Blocks]
    commands: str  # which give the lesson's numbers; parted by " | "
    practice: str
    related: str
    spellings: str = ""  # other ways to type its name, which its page uses anyway


# fmt: off
TOPICS = {
    "trees": Topic("Decision trees", decision_trees.trees, "run weather", "weather",
                   "impurity pruning", "decision-trees"),
    "impurity": Topic("Impurity: Gini and entropy", decision_trees.impurity,
                      "run weather | run weather --criterion gini", "weather --ask root.impurity",
                      "information-gain trees", "gini entropy gini-impurity"),
    "information-gain": Topic("Information gain", decision_trees.information_gain,
                              "run weather | run weather --criterion gain-ratio",
                              "weather --ask root.gain", "impurity gain", "gain-ratio"),
    "pruning": Topic("Pruning", decision_trees.pruning,
                     "run house --algo tree --features Size --ccp-alpha 85",
                     "house --algo tree --features Size --ccp-alpha 85 --ask L.effective_alpha",
                     "overfitting gamma",
                     "prune pruned ccp-alpha cost-complexity cost-complexity-pruning weakest-link"),
    "bagging": Topic("Bagging", decision_trees.bagging, "run house --algo forest -n 3",
                     "house --algo forest -n 3 --ask iteration3.predictions.1", "forests boosting",
                     "bootstrap bootstrap-sample out-of-bag"),
    "forests": Topic("Random forests", decision_trees.forests,
                     "run weather --algo forest -n 5 --max-features 2",
                     "weather --algo forest -n 5 --max-features 2", "bagging boosting",
                     "random-forests"),
    "boosting": Topic("Boosting against bagging", trees.boosting, "run house --algo gb --eta 0.5",
                      "house --algo gb", "bagging stumps residuals"),
    "stumps": Topic("Weak learners and stumps", trees.stumps,
                    "run house --algo gb --eta 1 -n 10 --detail brief",
                    "house --algo gb --ask root.split", "splits boosting",
                    "stump weak-learners weak-learner"),
    "residuals": Topic("Residuals", trees.residuals, "run house --algo gb -n 1",
                       "house --algo gb --ask iteration2.residuals", "gradients eta", "residual"),
    "splits": Topic("Candidate splits and SSE", trees.splits,
                    "run house --algo gb --features Size -n 1",
                    "house --algo gb --ask root.split_sse",
                    "gain missing-values", "split sse candidates candidate-splits"),
    "gradients": Topic("Gradient and hessian", trees.gradients, "run dosage-class -n 2",
                       "dosage-class --ask gradients --ask hessians", "second-order residuals",
                       "gradient hessian hessians"),
    "similarity": Topic("Similarity", trees.similarity, "split iq", "iq --ask R.similarity",
                        "gain second-order", "similarity-score"),
    "gain": Topic("Gain", trees.gain, "run iq", "house --ask root.gain", "similarity gamma"),
    "leaf-weight": Topic("Leaf weight", trees.leaf_weight, "predict house --row Size=1000,Beds=3",
                         "house --ask L.weight --ask R.weight", "lambda second-order",
                         "leaf leaves weight weights"),
    "lambda": Topic("λ, the L2 penalty", trees.lambda_,
                    "split iq | split iq --lambda 1 | split iq --lambda 10",
                    "house --lambda 10", "alpha outliers", "λ l2"),
    "gamma": Topic("γ and pruning", trees.gamma, "run dosage --gamma 130",
                   "dosage --gamma 130 --ask root.pruned --ask R.pruned", "gain overfitting",
                   "γ"),
    "alpha": Topic("α, the L1 penalty", trees.alpha,
                   "split iq | split iq --alpha 5 | split iq --alpha 10",
                   "house --alpha 10 --ask L.weight", "lambda leaf-weight", "α l1"),
    "eta": Topic("η, the learning rate", trees.eta,
                 "compare house --algo gb --vary eta=0.1,0.3,1 -n 20",
                 "house --algo gb --eta 0.3 --ask predictions", "early-stopping residuals",
                 "η learning-rate"),
    "log-odds": Topic("Log-odds", classification.log_odds,
                      "run picnic --target Windy --features Temp -n 1",
                      "picnic --target Windy --ask base", "sigmoid log-loss", "logodds odds"),
    "sigmoid": Topic("The sigmoid", classification.sigmoid, "run dosage-class -n 3",
                     "dosage-class --ask predictions", "log-odds softmax", "probability"),
    "log-loss": Topic("Log loss", classification.log_loss, "run dosage-class",
                      "dosage-class --ask loss", "gradients sigmoid", "logloss"),
    "softmax": Topic("Softmax", classification.softmax, "predict iris -n 1 --id 1",
                     "iris --ask 'class[setosa].predictions.1'", "sigmoid log-loss"),
    "second-order": Topic("The second-order expansion", second_order.second_order,
                          "split dosage-class", "dosage-class", "gradients leaf-weight gain",
                          "second-order-expansion"),
    "missing-values": Topic("Missing values", second_order.missing_values,
                            "split picnic --feature Temp",
                            "picnic --features Temp --ask root.split", "splits gain", "missing"),
    "min-child-weight": Topic("Minimum child weight", second_order.min_child_weight,
                              "compare dosage-class --no-force --vary min-child-weight=0,0.5,1",
                              "picnic --ask L.H --ask R.H",
                              "gradients overfitting", "minimum-child-weight"),
    "outliers": Topic("Outliers", trees.outliers,
                      "compare outlier -n 1 --vary lambda=0,5 | "
                      "run outlier -n 1 --algo gb --loss absolute --eta 1",
                      "outlier", "lambda residuals", "outlier"),
    "overfitting": Topic("Overfitting", trees.overfitting, "compare noisy --vary depth=1,4",
                         "house --depth 2 --ask loss", "early-stopping lambda", "overfit"),
    "early-stopping": Topic("Early stopping", second_order.early_stopping,
                            "run noisy --detail brief", "house --ask loss --ask iteration2.loss",
                            "overfitting eta"),
    "gb-vs-xgb": Topic("Gradient boosting against XGBoost", trees.gb_vs_xgb,
                       "compare house --vary algo=gb,xgb", "house --algo xgb",
                       "second-order lambda", "xgboost xgb gb parallel"),
    "adaboost": Topic("AdaBoost", methods.adaboost,
                      "run ten-points | derive ten-points iteration1.loss",
                      "ten-points", "stumps gradients", "ada-boost ada exponential-loss"),
    "sampling": Topic("Sampling rows and features", methods.sampling,
                      "run house --subsample 0.6 --colsample 0.5", "house --subsample 0.8",
                      "overfitting boosting", "sample"),
    "histograms": Topic("Histograms", methods.histograms, "run noisy --max-bin 4 --depth 1 -n 1",
                        "house --max-bin 2", "splits leaf-wise", "bins bin binning"),
    "leaf-wise": Topic("Leaf-wise growth", methods.leaf_wise,
                       "run noisy --max-leaves 4 -n 1", "dosage --max-leaves 3",
                       "histograms overfitting", "leafwise leaf-wise-growth"),
    "shap": Topic("SHAP values", explaining.shap,
                  "shap house --id 3 --depth 2 -n 1 --fractions --force '1.L:Beds<2.5'",
                  "house --ask shap.3.iteration1.Size", "importance leaf-weight", "shap-values"),
    "importance": Topic("Feature importance", explaining.importance, "importance iris --depth 2",
                        "house --ask importance.Size.total_gain", "shap gain",
                        "feature-importance"),
    "influence": Topic("The training rows behind a prediction", explaining.influence,
                       "influence house --id 3", "house --ask influence.3.credit.1",
                       "leaf-weight shap outliers", "credit target-weight target-weights"),
}

# Other words for what a topic teaches: the topic, and how the word relates to it.
_WORDS = {
    "base": ("residuals", "The base is the prediction that every row has before any tree."),
    "base-score": ("residuals", "The base score is XGBoost's word for the base, where rows start."),
    "F0": ("residuals", "F₀ is the base, the prediction after no trees."),
    "G": ("similarity", "G is the sum of the gradients g of a node's rows."),
    "H": ("similarity", "H is the sum of the hessians h of a node's rows."),
    "root": ("trees", MEANINGS["root"]),
    "node": ("trees", MEANINGS["node"]),
    "branch": ("trees", "A branch leads from a split to one of the nodes below it."),
    "pure": ("impurity", "A node is pure if its rows all have the same target."),
    "ID3": ("information-gain", "ID3 gives each value a branch, and splits by information gain."),
    "OOB": ("bagging", "OOB is short for out of bag: left out of a tree's sample."),
    "max-features": ("forests", "Max-features is how many features each node draws."),
    "parent": ("gain", "The parent of a split's two sides is the same rows, undivided."),
    "loss": ("residuals", "A loss says what a row's error costs: under squared loss, half the "
             "square of its residual. Training lowers the total."),
    "amount-of-say": ("adaboost", "The amount of say is α: how much a tree's vote counts."),
    "say": ("adaboost", MEANINGS["say"]),
    "threshold": ("splits", "A threshold is the value at which a split divides the rows."),
    "depth": ("overfitting", "A tree's depth is the most splits between its root and a leaf."),
    "prediction": ("eta", "A prediction starts from the base, and each tree adds η × the weight "
                   "of the row's leaf."),
    "MSE": ("splits", "The MSE, or mean squared error, is the SSE divided by the number of rows."),
    "cover": ("min-child-weight", "Cover is XGBoost's word for H, the sum of a node's hessians."),
    "pseudo-residuals": ("residuals", "Pseudo-residuals are the residuals of any loss: its "
                         "negative slope at each row."),
    "taylor": ("second-order", "The Taylor expansion of the loss is cut off after h."),
    "newton": ("second-order", "A Newton step goes to the bottom of this parabola."),
    "logit": ("log-odds", "The logit of a probability is its log-odds."),
    "margin": ("log-odds", "The margin F is the sum of the trees: in a classifier, log-odds."),
    "classification": ("log-odds", "In classification, the model predicts a probability p."),
    "logistic": ("sigmoid", "The logistic function is another name for the sigmoid."),
    "cross-entropy": ("log-loss", "Cross-entropy is another name for log loss."),
    "deviance": ("log-loss", "The deviance is twice the log loss."),
    "multiclass": ("softmax", "A multiclass model has more than two classes."),
    "nan": ("missing-values", "NaN is how the libraries mark a missing value."),
    "sparsity": ("missing-values", "XGBoost's paper calls this sparsity-aware split finding."),
    "default-direction": ("missing-values", "The default direction is where missing values go."),
    "output-value": ("leaf-weight", "Some lessons call a leaf's weight its output value."),
    "shrinkage": ("eta", "Shrinkage is another name for the learning rate."),
    "regularisation": ("lambda", "Regularisation holds a model back. XGBoost has λ, α and γ."),
    "regularization": ("lambda", "Regularization holds a model back. XGBoost has λ, α and γ."),
    "samme": ("adaboost", "SAMME is AdaBoost for K classes. It adds ln(K − 1) to α, with no ½."),
    "subsample": ("sampling", "Subsample is the share of the rows that each tree draws."),
    "colsample": ("sampling", "Colsample is the share of the features that each tree draws."),
    "stochastic": ("sampling", "Stochastic gradient boosting draws rows for each tree."),
    "max-bin": ("histograms", "Max-bin is the most bins that a feature may have."),
    "hist": ("histograms", "Hist is XGBoost's default method, which searches by histograms."),
    "lightgbm": ("leaf-wise", "LightGBM searches by histograms, and grows its trees leaf-wise."),
    "best-first": ("leaf-wise", "Best-first is another name for leaf-wise growth."),
    "num-leaves": ("leaf-wise", "Num-leaves is LightGBM's name for the most leaves in a tree."),
    "holdout": ("overfitting", "A holdout is a share of the rows that is kept out of training."),
    "validation": ("early-stopping", "The validation rows are the ones that are held out."),
}
# fmt: on


def find_topic(typed: str) -> str:
    """The name of a topic, or one of the other words for one."""
    typed = typed.strip("\"'“”‘’ ?")  # not every shell takes quotes off
    name = "-".join(typed.lower().replace("_", " ").replace("₀", "0").split())
    known = {word.lower(): word for word in (*TOPICS, *_WORDS)}
    for ending in ("", "-expansion", "-series", "-function", "-step", "s"):
        for word in (name.removesuffix(ending), name + ending):
            if word in known:
                return known[word]
            for topic, about in TOPICS.items():
                if word in about.spellings.split():
                    return topic
    hint = nearest(name, [*TOPICS, *_WORDS])
    raise InputError(f"There is no topic {quoted(name)}.{hint} 'gbexplain learn' lists them.")


def _link(name: str) -> Link:
    link = Link(name)
    link.anchor = name
    return link


def _lesson(name: str, run: Examples, with_links: bool) -> Blocks:
    topic = TOPICS[name]
    yield from topic.lesson(run)
    if with_links:
        yield Paragraph(("See also ", joined(map(_link, topic.related.split())), "."))
    commands = [Code(f"gbexplain {command}") for command in topic.commands.split(" | ")]
    yield Paragraph(("Try next: ", joined(commands)))
    yield Paragraph(("Practise: ", Code(f"gbexplain practice {topic.practice}")))


def _every_lesson(first: str | None, run: Examples) -> Blocks:
    """An offline page holds all that it links to."""
    for name in sorted(TOPICS, key=lambda name: name != first):
        yield Heading(TOPICS[name].title, anchor=name, is_folded=first not in (None, name))
        yield from _lesson(name, run, with_links=True)


def explain_topic(word: str, run: Examples, with_links: bool) -> Document:
    name, opening = _WORDS.get(word, (word, ""))
    title = TOPICS[name].title
    if opening:
        title = f"{capitalised(word)}: {title[0].lower()}{title[1:]}"
    blocks: list[Block] = [Paragraph(opening)] if opening else []
    blocks += _every_lesson(name, run) if with_links else _lesson(name, run, with_links)
    return Document(title, blocks)


def list_topics(run: Examples, with_links: bool) -> Document:
    titles = [topic.title for topic in TOPICS.values()]
    names = list(map(_link, TOPICS)) if with_links else list(TOPICS)
    listed = table([("Topic", "l", names), ("About", "l", titles)])
    rest = _every_lesson(None, run) if with_links else [Listing("gbexplain learn trees")]
    return Document("Topics, in reading order", [listed, *rest])


def list_examples(about: dict[str, str]) -> Document:
    use = Paragraph(
        (
            "Run one with ",
            Code("gbexplain run house"),
            ", or copy it here to edit with ",
            Code("gbexplain examples house.csv"),
            ".",
        )
    )
    return Document(
        "Bundled examples",
        [table([("Name", "l", list(about)), ("About", "l", list(about.values()))]), use],
    )
