"""`compare`: one run for each value of a setting."""

from typing import Any

from gbexplain.loading import prepare
from gbexplain.narrate import compare as comparing
from gbexplain.narrate.page import Page
from gbexplain.problem import InputError
from gbexplain.problem.errors import quoted
from gbexplain.problem.options import Options, find_option, parse_options
from gbexplain.problem.settings import choose_algorithm, lacks
from gbexplain.readers import read_source
from gbexplain.reports import Report, notify
from gbexplain.trace.as_json import envelope
from gbexplain.trace.contrast import partings
from gbexplain.trace.run import Progress

_MOST_RUNS = 12


def compare(data: Any, options: Options, vary: str, progress: Progress | None = None) -> Report:
    typed, _, listed = vary.partition("=")
    values = list(dict.fromkeys(value.strip() for value in listed.split(",") if value.strip()))
    if not 2 <= len(values) <= _MOST_RUNS:
        raise InputError(
            f"--vary takes a setting and 2 to {_MOST_RUNS} values, such as lambda=0,1,10, not "
            f"{quoted(vary)}."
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
