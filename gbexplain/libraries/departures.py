"""Where each library departs from the textbook, in words."""

from gbexplain.problem import Dataset, Settings

PRESETS = {
    "xgboost": "XGBoost's default method",
    "xgboost-exact": "XGBoost's exact method",
    "sklearn": "scikit-learn's GradientBoosting",
    "lightgbm": "LightGBM",
}
DEPARTURES = {
    "float32": (
        "Numbers are held in float32, so the last digits differ, and rounding can settle a tie."
    ),
    "xgboost": (
        "A threshold is not a midpoint but the next value up in the whole column. "
        "Where a node has no missing values they would go right. "
        "A split that gains less than γ is never made, even above a strong one."
    ),
    "xgboost-exact": "Of tied thresholds in a column with no missing values, the highest wins.",
    "sklearn": (
        "A row goes left when its value, rounded to float32, is <= the threshold. "
        "A split is made even if it gains nothing. The library breaks ties between features at "
        "random; here the first feature wins."
    ),
    "lightgbm": (
        "It searches by bins, and grows a tree leaf by leaf. A row goes left when its value is <= "
        "the threshold. The size of a leaf is estimated from its H. Its g and h are float32, so "
        "its digits differ from about the seventh."
    ),
    "lightgbm_softmax": "The softmax hessian is p(1 − p) times K / (K − 1).",
    "lightgbm_poisson": "The hessian is μ times e to the power of 0.7.",
    "gini": "Its splits minimise the Gini impurity, and not the weighted error.",
    "full_vote": "Its α has no ½, which changes neither the weights nor any prediction.",
    "vote_shares": "Its probabilities come from each class's share of all the votes.",
    "draws": "The rows and features are the library's own draws from the seed.",
    "softmax_hessian": "The softmax hessian is 2p(1 − p), twice the textbook's.",
    "poisson_hessian": "The hessian is μ times e to the power of any --max-delta-step.",
    "bounded_alpha": "Where weights are limited, α is left out of the similarity.",
    "medians": (
        "A leaf's median or quantile is the lower of two equally good values, and an error of 0 "
        "counts as positive."
    ),
    "merged_values": (
        "Some feature values are equal in float32, so no threshold can go between them."
    ),
    "samples": "It is given our samples, with the number of a row's draws as its weight.",
    "by_node": (
        "It cannot be given our draws of features for a whole tree, so at each node it makes one "
        "split, from that node's rows and features."
    ),
    "whole_trees": (
        "--max-leaves and --ccp-alpha need a whole tree, so they are left out and not compared."
    ),
    "one_hot": (
        "The library is given a 0/1 column for each value of a text feature, which allows the "
        "same splits."
    ),
}


def method_name(settings: Settings) -> str:
    trainer = settings.method.trainer(settings)
    return str(trainer.name or PRESETS[settings.like or trainer.preset])


def departures_of(settings: Settings, data: Dataset) -> list[str]:
    """Those of the preset that a run follows."""
    like = settings.like or ""
    loss = settings.loss
    applies = {
        "float32": bool(settings.xgboost_version),
        like: True,
        "softmax_hessian": bool(settings.xgboost_version) and loss == "softmax",
        "poisson_hessian": bool(settings.xgboost_version) and loss == "poisson",
        "lightgbm_softmax": (like, loss) == ("lightgbm", "softmax"),
        "lightgbm_poisson": (like, loss) == ("lightgbm", "poisson"),
        "gini": settings.stump == "gini",
        "full_vote": bool(settings.stump),
        "vote_shares": bool(settings.stump),
        "draws": settings.is_sampled,
        "medians": loss in ("absolute", "huber", "quantile"),
        "one_hot": like != "lightgbm" and any(feature.levels for feature in data.features),
    }
    return [DEPARTURES[name] for name, used in applies.items() if used]
