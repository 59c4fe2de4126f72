"""Which method a run uses, and which of the settings that were given it can take."""

from collections.abc import Iterator
from typing import Any

from gbexplain.losses import loss_named
from gbexplain.methods import method_named
from gbexplain.problem import InputError
from gbexplain.problem.errors import listing
from gbexplain.problem.method import Method
from gbexplain.problem.options import METHODS, Options, flag


def _every_method() -> Iterator[Method]:
    """The default first, and then the likeliest to be meant."""
    return map(method_named, dict.fromkeys(["xgb", "gb", *METHODS]))


def choose_method(flags: Options, from_file: Options) -> tuple[Method, str | None]:
    """The method, and the preset if there is one."""
    name = flags.get("algo")
    like = flags.get("like")
    if like and name and like not in method_named(name).presets:
        its = listing([x.name for x in _every_method() if like in x.presets], last="or")
        raise InputError(f"--like {like} is {its}, so it cannot be --algo {name}.")
    if not like and (name is None or from_file.get("like") in method_named(name).presets):
        like = from_file.get("like")
    name = name or from_file.get("algo")
    if name and (not like or like in method_named(name).presets):
        return method_named(name), like
    return next(x for x in _every_method() if not like or like in x.presets), like


def why_not(method: Method, name: str, value: Any, options: Options) -> str | None:
    if not method.has(name):
        owners = sorted(other.name for other in _every_method() if other.has(name))
        return f"belongs to {listing(owners)}, and this run uses {method.name}"
    if name == "loss" and value and not method.takes(loss := loss_named(value)):
        return method.why_not(loss, next(x.name for x in _every_method() if x.takes(loss)))
    return method.refuses(name, value, options.get("like"), options.get("loss"))


def merge_options(flags: Options, from_file: Options, notices: list[str]) -> tuple[Method, Options]:
    """Flags over the file's settings, less the file's settings that do not apply."""
    method, like = choose_method(flags, from_file)
    merged = {**from_file, **flags, "algo": method.name, "like": like}
    if from_file.get("like") and not like:
        notices.append(
            f"The file's like: {from_file['like']} is dropped, as this run uses {method.name}."
        )
    if flags.get("no_force"):
        merged["force"] = flags.get("force", ())
    if "gradients" in merged and method.has("gradients"):
        if flags.get("loss", "given") != "given":
            raise InputError("--gradients takes the place of --loss, so give only one of them.")
        merged["loss"] = "given"
    elif merged.get("loss") == "given":
        raise InputError("--loss given needs --gradients COLUMN, with gb or xgb.")
    # The loss comes first, since other settings depend on whether it stays.
    for name in sorted(merged, key=lambda name: name != "loss"):
        if reason := why_not(method, name, merged[name], merged):
            if name in flags:
                raise InputError(f"{flag(name)} {reason}.")
            notices.append(f"The file's {name} is dropped: it {reason}.")
            del merged[name]
    return method, {"like": None, **merged}
