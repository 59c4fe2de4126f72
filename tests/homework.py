"""An assignment of three problems, and a class that answers it."""

from pathlib import Path

import gbexplain

HOMEWORK = """\
title: Homework 3
description: Due on Friday. Show two decimals.
problems:
  q1:
    title: Loans
    description: A bank screens loans. Do two rounds of AdaBoost.
    data: {x: [1, 2, 3, 4, 5, 6, 7, 8], y: [1, 1, -1, -1, -1, 1, 1, -1]}
    settings: {algo: adaboost, iterations: 2}
    ask: {root.split: 1, error: 1, alpha: 1, weights: 2, iteration2.root.split: 1,
          iteration2.error: 1, iteration2.alpha: 1}
  q2:
    data: {Size: [800, 900, 1000, 1200, 1500], Price: [120, 130, 160, 170, 190]}
    settings: {eta: 0.5, iterations: 1}
    ask:
      root.split: 2
      L.weight: {points: 1, text: "What does the left leaf add before shrinking?"}
      discuss: {points: 3, text: "Why does a larger λ shrink it?", by_hand: true}
  q3:
    data: {x: [1, 2, 3, 4, 5], y: [no, no, yes, no, yes]}
    settings: {eta: 0.5, iterations: 1, min_child_weight: 0}
    ask: [root.split, root.gain, L.weight, predictions]
"""


def right_answers(folder):
    """Each student's, by key, as the marks of their blank answer file give them."""
    blanks = [{"student": path.name} for path in sorted(Path(folder, "students").iterdir())]
    answers = {
        marked.student: {
            item.key: item.expected if isinstance(item.expected, str) else f"{item.expected:.4f}"
            for item in marked.items
        }
        for marked in gbexplain.grade(folder, *blanks).students
    }
    Path(folder, "teacher", "adjustments.csv").unlink(missing_ok=True)  # the blanks' rows
    return answers
