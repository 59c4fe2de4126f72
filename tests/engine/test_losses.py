import math

import numpy as np
import pytest

import gbexplain
from gbexplain.losses.absolute import Absolute
from gbexplain.losses.huber import Huber
from gbexplain.losses.logistic import Logistic
from gbexplain.losses.quantile import Quantile
from gbexplain.losses.softmax import Softmax
from gbexplain.losses.squared import Squared


def softmax_loss(y, F):
    return math.log(sum(map(math.exp, F))) - F[y.index(1)]


def huber_loss(y, F):
    gap = abs(y[0] - F[0])
    return gap**2 / 2 if gap <= 1.5 else 1.5 * (gap - 0.75)


# Each loss, and its definition for one row.
DEFINITIONS = [
    (Squared(), lambda y, F: (y[0] - F[0]) ** 2 / 2),
    (Logistic(), lambda y, F: math.log(1 + math.exp(F[0])) - y[0] * F[0]),
    (Softmax(3), softmax_loss),
    (Absolute(), lambda y, F: abs(y[0] - F[0])),
    (Quantile(parameter=0.9), lambda y, F: max(0.9 * (y[0] - F[0]), 0.1 * (F[0] - y[0]))),
    (Huber(delta=1.5), huber_loss),
]


@pytest.mark.parametrize(("loss", "definition"), DEFINITIONS, ids=lambda x: type(x).__name__)
def test_derivatives_match_finite_differences(loss, definition):
    random, step = np.random.RandomState(0), 1e-4
    size = 3 if isinstance(loss, Softmax) else 1
    for _ in range(50):
        F = random.randn(size) * 2
        y = np.eye(3)[random.randint(3)][:size]
        predictions = loss.predict(F[:, None])
        for k, nudge in enumerate(np.eye(size) * step):
            below, at, above = (definition(y.tolist(), F + i * nudge) for i in (-1, 0, 1))
            g = -loss.residuals(y[:, None], predictions)[k, 0]
            h = loss.hessians(y[:, None], predictions)[k, 0]
            assert g == pytest.approx((above - below) / (2 * step), abs=1e-6)
            assert h == pytest.approx((above - 2 * at + below) / step**2, abs=1e-5)
        reported = loss.values(y[:, None], F[:, None])[0]
        assert reported == pytest.approx(at * (2 if type(loss) is Squared else 1))


def test_gb_softmax_leaf_has_the_class_factor():
    # p = 1/3, so class a's leaves are 2/3 × (2/3) / (2/9) and 2/3 × (−2/3) / (4/9).
    tree = gbexplain.run({"x": [1, 2, 3], "y": list("abc")}, algo="gb").trace.tree(1, "a")
    assert [leaf.weight for leaf in tree.leaves] == pytest.approx([2, -1])


def test_gb_logistic_splits_by_sse_and_takes_a_newton_step():
    # p = 1/4: residuals −1/4, −1/4, −1/4 and 3/4, each with h = 3/16.
    root = gbexplain.run({"x": [1, 2, 3, 4], "y": [0, 0, 0, 1]}, algo="gb").trace.tree(1).root
    assert [root.split.gain, root.H] == pytest.approx([3 / 4, 3 / 4])
    assert [leaf.weight for leaf in root.children] == pytest.approx([-4 / 3, 4])


def test_a_median_is_the_mean_of_the_middle_two_and_the_sign_of_zero_is_zero():
    even = gbexplain.run({"x": [1, 2, 3, 4], "y": [1, 2, 6, 50]}, algo="gb", loss="absolute")
    odd = gbexplain.run({"x": [1, 2, 3], "y": [1, 2, 50]}, algo="gb", loss="absolute")
    assert even.trace.base == [4]
    assert odd.trace.tree(1).rows.residuals.tolist() == [-1, 0, 1]
