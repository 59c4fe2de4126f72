"""The commands other than `run`, `grade` and `worksheet`. Each returns a report."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gbexplain.api import start
from gbexplain.engine.tree import Model
from gbexplain.grading import why as searching
from gbexplain.grading.judging import readings
from gbexplain.libraries import replay
from gbexplain.libraries import verify as verifying
from gbexplain.loading import check_beside_model, load_model, prepare
from gbexplain.narrate import compare as comparing
from gbexplain.narrate import feedback, libraries
from gbexplain.narrate.figures import Figures
from gbexplain.narrate.opening import cell_text
from gbexplain.narrate.page import Page
from gbexplain.narrate.predict import explain_predictions
from gbexplain.narrate.split import explain_split
from gbexplain.problem import InputError, NewRow, Problem, View
from gbexplain.problem.errors import listing, quoted, require
from gbexplain.problem.options import Options, find_option, flag, parse_options
from gbexplain.problem.settings import choose_algorithm, lacks
from gbexplain.readers import files, read_source
from gbexplain.readers.new_rows import parse_row, read_row, read_rows_table
from gbexplain.reports import Report, notify, write_whole
from gbexplain.trace.as_json import envelope
from gbexplain.trace.contrast import partings
from gbexplain.trace.inquiry import inquire
from gbexplain.trace.ledger import Ledgers
from gbexplain.trace.run import Progress

_MOST_RUNS = 12


def split(
    data: Any,
    options: Options,
    threshold: str | None,
    feature: str | None,
    category: str | None,
    iteration: int,
    class_name: str | None,
    node: str,
    progress: Progress | None = None,
) -> Report:
    run = start(data, options)
    trace = run.trace
    trace.grow(min(max(iteration, 0), trace.settings.iterations), progress)
    tree = trace.tree(iteration, class_name)
    inquiry = inquire(tree.node(node), threshold, feature, category)

    def fields() -> dict[str, Any]:
        place = {"iteration": iteration, "class_name": tree.class_name, "node": inquiry.node.path}
        found = {
            "candidate": inquiry.candidate,
            "best": inquiry.best,
            "other_reading": inquiry.other_reading,
        }
        return {
            **place,
            "parent": inquiry.node.sums,
            **found,
            "n_candidates": len(inquiry.node.table),
        }

    return Report(
        lambda view, _: explain_split(Page(trace, view), inquiry),
        {"json": lambda _: envelope("split", fields())},
        options,
        run._inputs,
    )


def predict(
    data: Any,
    options: Options,
    typed: Sequence[str],
    ids: Sequence[str],
    table: str | None,
    progress: Progress | None = None,
) -> Report:
    problem, inputs = None, [table, options.get("model")]
    if data is not None:
        run = start(data, options)
        problem, inputs = run.trace.problem, [*inputs, *run._inputs]
        page = Page(
            run.trace.grow(progress=None if "model" in options else progress), View.of(options)
        )
        model, subject, figures = run.trace.model, page.subject(), page.figures
        saved = getattr(run.trace, "saved", None)
    elif "model" in options:
        saved = load_model(options["model"])
        check_beside_model(options, saved)
        model, subject = replay.model_alone(saved, options), f"the saved model {options['model']}"
        figures = Figures(options.get("digits", 4))
    else:
        raise InputError("predict needs DATA to train on, or a saved --model.")
    rows = _rows_to_predict(model, problem, options, typed, ids, table)
    ledgers = Ledgers(model, rows)
    for feature, codes in zip(model.features, ledgers.values, strict=True):
        if saved and feature.levels and (codes < 0).any():
            value = ledgers.rows[int((codes < 0).argmax())][feature.name]
            raise InputError(
                f"The model never saw {feature.name} = {value}, and XGBoost would refuse it. It knows {listing(feature.levels)}."
            )
    used = {
        model.features[n.split.feature].name
        for trees in model.trees
        for tree in trees
        for n in tree.values()
        if n.split and not n.stop
    }
    absent = [
        f.name
        for f in model.features
        if f.name in used and any(f.name not in row for row in rows.values())
    ]
    notify(
        [f"No value is given for {listing(absent)}, which the model uses. It is taken as missing."]
        * bool(absent)
    )
    notify(
        filter(None, [saved and libraries.early_stopping(saved.best_iteration, len(model.trees))])
    )
    return Report(
        lambda view, _: explain_predictions(ledgers, subject, figures, view),
        {"json": lambda _: envelope("predict", {"classes": model.classes, "rows": iter(ledgers)})},
        options,
        inputs,
    )


def _rows_to_predict(
    model: Model,
    problem: Problem | None,
    options: Options,
    typed: Sequence[str],
    ids: Sequence[str],
    table: str | None,
) -> dict[str, NewRow]:
    rows: dict[str, NewRow] = {}
    data = problem.data if problem else None
    others = (
        [
            data.target.name,
            data.label_name or "",
            *(name for name, _ in data.left_out),
            *(c.name for c in data.columns),
        ]
        if data
        else []
    )
    for text in typed:
        row = read_row(parse_row(text), model.features, others, options, "--row")
        rows[", ".join(f"{name} = {cell_text(value)}" for name, value in row.items())] = row
    for name in ids:
        if problem is None:
            raise InputError("--id names a row of the training table, so it needs DATA.")
        held = problem.held_out
        part = held if held and name in held.ids else problem.data
        position = require(name, part.ids, "row", "--id")
        rows[f"{part.label_name or 'ID'} {part.ids[position]}"] = {
            f.name: f.cell(position) for f in part.features
        }
    if table is not None:
        reading = {
            name: value
            for name, value in options.items()
            if name in ("missing", "decimal", "encoding")
        }
        source = read_source(table, reading)
        notify(source.table.notices)
        rows |= read_rows_table(source.table, model.features, reading)
    if not rows and not (problem and problem.new_rows):
        example = ",".join(f"{feature.name}=..." for feature in model.features[:2])
        raise InputError(
            f"Say which row to predict: --row {quoted(example)}, a training row's --id, or --rows FILE."
        )
    return rows or (problem.new_rows if problem else {})


def compare(data: Any, options: Options, vary: str, progress: Progress | None = None) -> Report:
    typed, _, listed = vary.partition("=")
    values = list(dict.fromkeys(value.strip() for value in listed.split(",") if value.strip()))
    if not 2 <= len(values) <= _MOST_RUNS:
        raise InputError(
            f"--vary takes a setting and 2 to {_MOST_RUNS} values, such as lambda=0,1,10, not {quoted(vary)}."
        )
    option = find_option(typed, "--vary: ")
    name = option.name
    if option.group == "View" or name in ("delimiter", "encoding", "header", "sheet"):
        raise InputError(f"--vary: {name} does not change the model.")
    source = read_source(data, options)
    unset = ("none", "textbook", "default")
    rest = {key: value for key, value in options.items() if key != name}
    each = {
        f"{name} = {value}": rest | parse_options({name: None if value.lower() in unset else value})
        for value in values
    }

    def is_lacking(key: str, flags: Options) -> bool:
        algo, like = choose_algorithm(flags, source.options)
        return bool(
            lacks(key, flags.get(key), algo, like, flags.get("loss", source.options.get("loss")))
        )

    # A setting goes to the runs that have it. If none has, the first run says so.
    wanted = {key for key in rest if not all(is_lacking(key, flags) for flags in each.values())}
    traces = {
        label: prepare(
            source, {k: v for k, v in flags.items() if not (k in wanted and is_lacking(k, flags))}
        ).grow(progress=progress)
        for label, flags in each.items()
    }
    notify(notice for trace in traces.values() for notice in trace.problem.notices)

    def fields() -> dict[str, Any]:
        runs = [
            {
                "value": value,
                "settings": t.settings.stored(),
                "losses": [s.total for s in t.scores],
                "held_out_mean_losses": [s.held_out_mean for s in t.scores],
                "predictions": t.predictions,
            }
            for value, t in zip(values, traces.values(), strict=True)
        ]
        ordered = list(traces.values())
        parts = [
            {
                "between": values[i : i + 2],
                "what": p.what,
                "iteration": p.nodes and p.nodes[0].tree.fit.place.iteration,
                "class_name": p.nodes and p.nodes[0].tree.class_name,
                "node": p.nodes and p.nodes[0].path,
            }
            for i in range(len(ordered) - 1)
            for p in partings(ordered[i], ordered[i + 1])
        ]
        return {"setting": name, "runs": runs, "partings": parts}

    return Report(
        lambda view, pictures: comparing.explain_comparison(
            name, {label: Page(t, view, pictures) for label, t in traces.items()}
        ),
        {"json": lambda _: envelope("compare", fields())},
        options,
        source.files,
    )


def why(
    data: Any, options: Options, got: str, key: str | None, progress: Progress | None = None
) -> Report:
    numbers = readings(got)
    if not numbers:
        raise InputError(f"--got must be a number such as 981.17 or -58/3, not {quoted(got)}.")
    options = {name: value for name, value in options.items() if name != "fractions"}
    source = read_source(data, options)
    trace = prepare(source, options).grow(progress=progress)
    notify(trace.problem.notices)
    reach = {} if key else {"iterations": min(trace.settings.iterations, searching.DEEP_ITERATIONS)}
    rerun = (
        None
        if isinstance(trace, replay.Replay)
        else lambda changes: prepare(source, options | reach | changes)
    )
    search = searching.Search(trace, numbers, key, rerun)
    matches = search.matches()
    page = Page(trace, View.of(options))
    listed = [
        {
            "key": m.key,
            "slip": m.slip and m.slip.code,
            "value": m.value,
            "expected": m.right,
            "settings": m.changes,
            "explanation": feedback.match_sentence(page, got, m),
        }
        for m in matches
    ]
    return Report(
        lambda view, _: feedback.explain_matches(Page(trace, view), got, search, matches),
        {"json": lambda _: envelope("why", {"got": numbers[0].value, "matches": listed})},
        options,
        [*source.files, options.get("model")],
    )


def verify(data: Any, options: Options, progress: Progress | None = None) -> tuple[Report, bool]:
    """The report, and whether the library agrees."""
    run = start(data, options)
    if isinstance(run.trace, replay.Replay):
        raise InputError(
            f"verify trains the library itself. To check a saved model, use run {flag('model')}."
        )
    verdict = verifying.verify(run.trace.problem, progress)
    fields = {
        "agrees": not verdict.differences,
        "library": verdict.library,
        "library_version": verdict.library_version,
        "differences": verdict.differences,
        "explained": [finding for finding in verdict.findings if finding.kind != "difference"],
        "departures": verdict.departures,
        "checked": verdict.checked,
    }
    subject = Page(run.trace, View()).subject()
    report = Report(
        lambda view, _: libraries.explain_verdict(verdict, subject, view),
        {"json": lambda _: envelope("verify", fields)},
        options,
        run._inputs,
    )
    return report, not verdict.differences


def learn(topic: str | None, options: Options) -> Report:
    from gbexplain.narrate import learn as lessons

    def page(example: str, **settings: Any) -> Page:
        flags = parse_options(settings)
        return Page(
            prepare(read_source(files.find_example(example), flags), flags), View.of(options)
        )

    name = topic and lessons.find_topic(topic)
    return Report(
        lambda view, _: lessons.explain_topic(name, page) if name else lessons.list_topics(),
        {},
        options,
    )


def examples(options: Options) -> Report:
    from gbexplain.narrate.learn import list_examples

    about = {}
    for name, path in files.examples().items():
        if name.endswith(".answers.yaml"):
            about[name] = (
                f"Answers for grade: the house lesson's own figures under {name.split('.')[0].partition('-')[2]}."
            )
        else:
            origin = read_source(path, {}).origin
            about[name] = (
                " ".join(filter(None, [origin.description, origin.source]))
                or "The five houses of the worked examples."
            )
    listed = [{"name": name, "description": text} for name, text in about.items()]
    return Report(
        lambda view, _: list_examples(about),
        {"json": lambda _: envelope("examples", {"examples": listed})},
        options,
    )


def copy_example(name: str, target: Path | None) -> Path:
    """Never over a file that is there: it may be a copy that has been edited."""
    example = files.find_example(name)
    if example is None:
        require(name, list(files.examples()), "example", "examples")
        example = files.examples()[name.lower()]
    target = target / example.name if target and target.is_dir() else target or Path(example.name)
    if os.path.isfile(target):
        raise InputError(
            f"{target} already exists, and is left as it is. Give another name with -o."
        )
    write_whole(target, [example.read_text(encoding="utf-8")])
    return target
