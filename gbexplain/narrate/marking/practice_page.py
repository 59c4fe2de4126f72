"""`practice` as one page. Every verdict that its script can give is worked out here."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from gbexplain.document import Document, Question, Quiz
from gbexplain.exercises.practice import BY_URGENCY, outcome_of
from gbexplain.grading.marking import OTHER_SIDE
from gbexplain.grading.marks import TOO_FEW_DIGITS, Item, Verdict
from gbexplain.grading.number_check import FOR_BLAME, FOR_CREDIT, Cause, Target
from gbexplain.grading.rounding import STEADY_DIGITS
from gbexplain.grading.slips import EARLY, NEGATIVE, Slip
from gbexplain.grading.split_answers import LEAF_WORDS, YES_NO
from gbexplain.grading.typed_answers import Written
from gbexplain.narrate.marking import tutor
from gbexplain.narrate.marking.tutor import Tutor
from gbexplain.narrate.page import table
from gbexplain.narrate.run import introduction
from gbexplain.problem.dataset import distinct
from gbexplain.problem.numbers import written
from gbexplain.steps.step import Key

ANSWER = "{answer}"  # stands for what was typed
Data = dict[str, Any]


def practice_page(teacher: Tutor) -> Document:
    judge = teacher.exercise.exam.for_practice(()).judge
    questions = [
        Question(
            teacher.question(key),
            teacher.hints(key),
            list(teacher.solution(key)),
            {
                "unreadable": teacher.cannot_read(key),
                "topics": teacher.topics(key, None),
                "cells": [_cell(teacher, cell) for cell in cells],
            },
        )
        for key, cells in teacher.exercise.cells.items()
    ]
    shared = {
        "noise": judge.noise,
        "carriedDigit": judge.carried_digit,
        "coarsestDigit": judge.coarsest_digit,
        "tolerance": judge.tolerance,
        "steadyDigits": STEADY_DIGITS,
        "forCredit": FOR_CREDIT,
        "forBlame": FOR_BLAME,
        "score": tutor.SCORE,
        "readNext": tutor.READ_NEXT,
        "noMoreHints": tutor.NO_MORE_HINTS,
        "atTheStart": tutor.AT_THE_START,
        "byUrgency": BY_URGENCY,
        "right": tutor.RIGHT,
        "wrongCount": tutor.WRONG_COUNT,
        "ofARow": tutor.OF_A_ROW,
        "stillOpen": tutor.STILL_OPEN,
    }
    page = teacher.page
    data = table([page.id_column(), *introduction.data_columns(page)])
    opening = [data, *page.rows_left_out(), *teacher.opening()]
    return Document(teacher.title, [*opening, Quiz(questions, shared)])


def _cell(teacher: Tutor, key: Key) -> Data:
    verdicts = _choices if key.field in ("split", "pruned") else _numbers
    return {"key": teacher.steps.text(key), "row": teacher.rows_of([key]), **verdicts(teacher, key)}


def _outcome(teacher: Tutor, item: Item) -> Data:
    reply = teacher.reply(replace(item, given=ANSWER))
    return {
        "verdict": outcome_of(item),
        "reply": reply,
        "topics": teacher.topics(item.at, item.slip),
    }


def _ranges(target: Target) -> Data:
    hasty = sorted(set(target.hasty))
    return {"value": target.value, "steady": target.steady, "hasty": hasty, "spread": target.spread}


def _numbers(teacher: Tutor, key: Key) -> Data:
    judge = teacher.exercise.exam_for(key).judge
    step = judge.paper.steps.step(key)
    wrong = Item(key, "", "", ANSWER, 1, "wrong", written=Written(0, 0, digits=2), step=step)
    wrong.working = judge.paper.working()

    def outcome(slip: Slip, since: int = 0) -> Data:
        verdict: Verdict = "convention" if slip.is_convention else "wrong"
        causes = [Cause(slip, since)]
        return _outcome(teacher, replace(wrong, slip=slip, causes=causes, verdict=verdict))

    def slipped(slips: Iterable[Slip], since: int) -> Iterator[Data]:
        for slip in slips:
            ranges = _ranges(judge.target(step, slip, since))
            yield {**ranges, **outcome(slip, since), "isDirect": step.name in slip.steps}

    pairs: list[Data] = []
    for since in judge.starts(step):
        values = judge.pair_values(step, since)
        firsts = {round(value, 9): pair for pair, value in reversed(values.items())}.values()
        pairs += [
            {"value": value, **outcome(pair, since), "isDirect": step.name in pair.steps}
            for pair, value in values.items()
            if pair in firsts
        ]
    return {
        "right": {
            **_ranges(judge.target(step)),
            **_outcome(teacher, replace(wrong, verdict="correct")),
        },
        "negative": {**_ranges(judge.target(step).negated()), **outcome(NEGATIVE)},
        "slips": [list(slipped(judge.slip_values(step, x), x)) for x in judge.starts(step)],
        "pairs": pairs,
        "early": outcome(EARLY),
        "rough": _outcome(teacher, replace(wrong, remark=TOO_FEW_DIGITS)),
        "wrong": _outcome(teacher, wrong),
        "oneDigit": _outcome(teacher, replace(wrong, written=Written(0, 0, digits=1))),
        **_other_side(teacher, key, wrong),
    }


def _other_side(teacher: Tutor, key: Key, wrong: Item) -> Data:
    target = teacher.exercise.exam.other_side(key)
    if target is None:
        return {}
    return {
        "otherSide": {**_ranges(target), **_outcome(teacher, replace(wrong, remark=OTHER_SIDE))}
    }


def _choices(teacher: Tutor, key: Key) -> Data:
    """The marker's verdict on every way of dividing the node's rows."""

    def judged(text: str) -> Data:
        return _outcome(teacher, teacher.exercise.judge(key, text))

    if key.field == "pruned":
        return {"words": {word: judged(word) for word in YES_NO}, "features": []}
    rows, features = teacher.steps.node(key.iteration, key.tree, key.path or "").rows, []
    for column in teacher.page.data.features:
        endings = ["", ", missing left", ", missing right"] if column.n_missing else [""]
        values = distinct(column.values[rows])
        if column.levels:
            conditions = [f"= {level}" for level in column.levels]
        else:
            beyond = float(values[-1] + abs(values[-1]) + 1) if len(values) else 0.0
            conditions = [f"< {written(value)}" for value in (*values, beyond)]
        whole = distinct(column.values)
        features.append(
            {
                "name": column.name,
                "levels": column.levels,
                "values": values.tolist(),
                "range": [whole[0], whole[-1]] if len(whole) else [0, 0],
                "outcomes": [
                    [judged(f"{column.name} {x}{end}") for end in endings] for x in conditions
                ],
                "present": judged(f"{column.name} is present"),
            }
        )
    words = dict.fromkeys(LEAF_WORDS, judged("none"))
    if teacher.page.settings.splits_by_value:
        words |= {x.name.lower(): judged(x.name) for x in teacher.page.data.features if x.levels}
    return {"words": words, "features": features}
