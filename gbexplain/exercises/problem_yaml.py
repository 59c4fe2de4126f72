"""A problem as a file that holds all of it, so that no later default can change its answers."""

import re
from collections.abc import Mapping
from typing import Any

from gbexplain.losses import loss_named
from gbexplain.problem import Problem


def problem_yaml(problem: Problem, ask: Mapping[str, Any] | None = None) -> str:
    """`ask` replaces the problem's own, which has only points."""
    import yaml

    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {
                str(key): plain(item)
                for key, item in value.items()
                if item not in (None, (), {}) or key in data.feature_names
            }
        if isinstance(value, list | tuple):
            return list(map(plain, value))
        return (
            int(value)
            if isinstance(value, float) and value.is_integer() and abs(value) < 1e15
            else value
        )

    data = problem.data
    settings = problem.settings.stored()
    label = next(
        name
        for name in ("ID", "row_id", "label_id", "sheet_id")
        if name.casefold() not in {c.name.casefold() for c in data.columns}
    )
    loss = loss_named(problem.settings.loss)
    is_given = not loss.has_target()
    has_positive = not loss.has_tree_per_class() and len(data.classes or ()) == 2
    roles = {
        "features": data.feature_names,
        "categorical": tuple(column.name for column in data.columns if column.levels),
        "weight": data.weights and data.weights.name,
        "base_margin": data.offset and data.offset.name,
        "gradients": data.target.name if is_given else None,
        "hessians": data.hessians and data.hessians.name,
        "positive": data.classes[1] if data.classes and has_positive else None,
        "seed": problem.settings.seed if problem.settings.is_sampled else None,
    }
    fields = {
        "title": problem.origin.title,
        "source": problem.origin.source,
        "description": problem.origin.description,
        "target": None if is_given else data.target.name,
        "data": {
            label: [int(i) if re.fullmatch(r"[1-9]\d{0,14}", i) else i for i in data.ids],
            **{c.name: c.cells() for c in data.columns},
        },
        "settings": {**settings, **roles},
        "ask": ask or problem.ask,
        "new_rows": problem.new_rows,
        "tolerance": problem.tolerance,
        "slip_cost": problem.prices,
    }
    parts = (
        yaml.dump(
            {key: value},
            Dumper=getattr(yaml, "CSafeDumper", yaml.SafeDumper),
            sort_keys=False,
            allow_unicode=True,
            default_flow_style=None if key in ("data", "settings") else False,
        )
        for key, value in plain(fields).items()
    )
    return "".join(parts)
