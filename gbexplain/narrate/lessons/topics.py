"""`learn` and `examples`: what there is to read, and to run."""

from collections.abc import Callable
from typing import NamedTuple

from gbexplain.document import Code, Document, Listing, Paragraph
from gbexplain.narrate.lessons import trees
from gbexplain.narrate.lessons.trees import Examples
from gbexplain.narrate.page import Blocks, table
from gbexplain.problem.errors import InputError, nearest, quoted


class Topic(NamedTuple):
    title: str
    lesson: Callable[[Examples], Blocks]
    command: str


TOPICS = {
    "boosting": Topic("Boosting against bagging", trees.boosting, "run house --algo gb"),
    "stumps": Topic(
        "Weak learners and stumps",
        trees.stumps,
        "run house --algo gb --eta 1 -n 10 --detail brief",
    ),
    "residuals": Topic("Residuals", trees.residuals, "run house --algo gb -n 1"),
    "splits": Topic(
        "Candidate splits and SSE", trees.splits, "split house --algo gb --threshold 950"
    ),
    "gradients": Topic("Gradient and hessian", trees.gradients, "run dosage-class"),
    "similarity": Topic("Similarity", trees.similarity, "split iq"),
    "gain": Topic("Gain", trees.gain, "split house --threshold 950"),
    "leaf-weight": Topic("Leaf weight", trees.leaf_weight, "predict house --row Size=1000,Beds=3"),
    "lambda": Topic("λ, the L2 penalty", trees.lambda_, "compare iq --vary lambda=0,1,10"),
    "gamma": Topic("γ and pruning", trees.gamma, "compare dosage --vary gamma=0,130,150"),
    "alpha": Topic("α, the L1 penalty", trees.alpha, "split iq --alpha 5"),
    "eta": Topic("η, the learning rate", trees.eta, "compare house --vary eta=0.1,0.3,1 -n 10"),
    "outliers": Topic("Outliers", trees.outliers, "compare outlier --vary lambda=0,5"),
    "overfitting": Topic("Overfitting", trees.overfitting, "compare noisy --vary depth=1,6"),
    "gb-vs-xgb": Topic(
        "Gradient boosting against XGBoost", trees.gb_vs_xgb, "compare house --vary algo=gb,xgb"
    ),
}
_ALSO = {
    "boosting": "bagging",
    "stumps": "stump weak-learners weak-learner",
    "residuals": "residual",
    "splits": "split sse candidates candidate-splits gini entropy",
    "gradients": "gradient hessian hessians cover",
    "leaf-weight": "leaf weight weights",
    "lambda": "λ l2 regularisation regularization",
    "gamma": "γ pruning",
    "alpha": "α l1",
    "eta": "η learning-rate shrinkage",
    "outliers": "outlier",
    "overfitting": "overfit holdout",
    "gb-vs-xgb": "xgboost xgb gb parallel",
}


def find_topic(name: str) -> str:
    name = "-".join(name.lower().replace("_", " ").split())
    name = next((topic for topic, others in _ALSO.items() if name in others.split()), name)
    if name not in TOPICS:
        hint = nearest(name, TOPICS)
        raise InputError(f"There is no topic {quoted(name)}.{hint} 'gbexplain learn' lists them.")
    return name


def explain_topic(name: str, run: Examples) -> Document:
    topic = TOPICS[name]
    return Document(
        topic.title,
        [*topic.lesson(run), Paragraph(("Try next: ", Code(f"gbexplain {topic.command}")))],
    )


def list_topics() -> Document:
    listed = table(
        [("Topic", "l", list(TOPICS)), ("About", "l", [topic.title for topic in TOPICS.values()])]
    )
    return Document("Topics, in reading order", [listed, Listing("gbexplain learn boosting")])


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
