"""Answer files and rosters. Answers are untrusted: they stay text, and can name no other file."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from gbexplain.problem import InputError, limits
from gbexplain.problem.answers import Answer, Submission
from gbexplain.problem.errors import quoted
from gbexplain.problem.numbers import written
from gbexplain.readers import files
from gbexplain.readers.cells import as_text
from gbexplain.readers.delimited import read_rows
from gbexplain.readers.problem_file import flatten
from gbexplain.readers.yaml_text import as_typed, parse_json, parse_yaml

_TABLES = (".csv", ".tsv", ".xlsx")
_ID_HEADERS = (
    "student",
    "student id",
    "id",
    "sid",
    "id number",
    "username",
    "login",
    "email",
    "email address",
    "name",
)
_FORM_HEADERS = ("timestamp", "start time", "completion time", "last modified time", "score")
_ANSWER_LINE = re.compile(
    r"(student|base[\w.]*|(?:iteration\d+|predict)\.[\w.]*(?:\[[^]]*\][\w.]*){0,2}) *[:=](.*)", re.I
)


def read_answers(answers: Any, accept_traces: bool) -> Iterator[Submission]:
    """A file, a folder of files, `-`, a class table, or a dict."""
    if isinstance(answers, Mapping):
        yield _submission(dict(answers), "answers", "answers", accept_traces)
        return
    if not isinstance(answers, str | os.PathLike):
        raise InputError(f"Answers must be a path or a dict, not {type(answers).__name__}.")
    name = os.fspath(answers)
    if os.path.isdir(name):
        yield from _read_folder(Path(name), accept_traces)
        return
    path = files.locate(name)[0]
    if path and path.suffix.lower() in _TABLES:
        yield from _class_table(
            files.read_bytes(path, name, limits.ANSWER_BYTES, "an answer file"), name
        )
    else:
        yield _read_file(
            path,
            name if path else "standard input",
            path.stem if path else "student",
            accept_traces,
        )


def _read_folder(folder: Path, accept_traces: bool) -> Iterator[Submission]:
    found = (path for path in sorted(folder.rglob("*")) if not path.is_dir())
    paths = [path for path in found if not _is_clutter(path.relative_to(folder))]
    limits.check_count(len(paths), limits.STUDENTS, "answer files", str(folder))
    if not paths:
        raise InputError(f"The folder {folder} has no answer files.")
    for path in paths:
        in_own_folder = path.parent != folder and path.stem.lower() == "answers"
        student = path.parent.name if in_own_folder else path.stem
        if path.is_symlink() or not path.is_file():
            error = f"{path} is a link or a device, and is not read."
            yield Submission(student, str(path), error=error)
        else:
            yield _read_file(path, str(path), student, accept_traces)


def _is_clutter(path: Path) -> bool:
    return any(
        part.startswith((".", "__MACOSX", "~$")) or part == "Thumbs.db" for part in path.parts
    )


def _read_file(path: Path | None, where: str, student: str, accept_traces: bool) -> Submission:
    try:
        content = files.read_bytes(path, where, limits.ANSWER_BYTES, "an answer file")
        if path and path.suffix.lower() in _TABLES:
            own, *others = _class_table(content, where, student)
            if others:
                raise InputError(
                    f"{where} has answers of several students. Give such a table by itself."
                )
            return own
        text = files.decode(content, where)
        if (path and path.suffix.lower() == ".json") or re.match(r'\s*\{\s*"format"', text):
            return _submission(
                parse_json(text, where, keep_digits=True), where, student, accept_traces
            )
        limits.check_size(len(content), limits.YAML_BYTES, "a YAML file", where)
        return _submission(_parse_answers(text, where), where, student, accept_traces)
    except InputError as error:
        return Submission(student, where, error=str(error))


def _parse_answers(text: str, where: str) -> Any:
    """YAML, or else the lines of a template, so that a missing space does not cost the paper."""
    lines = [line.partition(" #")[0].strip() for line in text.splitlines()]
    pairs = [_ANSWER_LINE.fullmatch(line) for line in lines if line and not line.startswith("#")]
    flat = {pair[1]: pair[2].strip("'\" ") for pair in pairs if pair}
    is_flat = len(flat) == len(pairs) > 0
    try:
        tree = parse_yaml(text, where)
    except InputError:
        if not is_flat:
            raise
        return flat
    return flat if is_flat and not isinstance(tree, dict) else tree


def _submission(tree: Any, where: str, student: str, accept_traces: bool) -> Submission:
    if not isinstance(tree, dict):
        raise InputError(f"{where} must be lines of 'key: answer', with a space after each colon.")
    named = next((tree.pop(key) for key in list(tree) if str(key).lower() == "student"), None)
    student = (_text(named) or student)[:100]
    if tree.get("format") == "gbexplain-trace":
        if not accept_traces:
            raise InputError(
                f"{where} is a trace. If students may hand those in, add --accept-traces."
            )
        try:
            return Submission(student, where, _trace_answers(tree), is_trace=True)
        except (KeyError, TypeError, AttributeError, IndexError):
            raise InputError(f"{where} is a damaged trace.") from None
    flat = flatten(tree, where)
    limits.check_count(len(flat), 100_000, "answers", where)
    return Submission(student, where, {str(key): _answer(value) for key, value in flat.items()})


def _text(value: Any) -> str:
    if isinstance(value, list | dict):
        return "(a list)"
    if value is None:
        return ""
    return written(value) if isinstance(value, float) else str(value).strip()


def _answer(value: Any) -> Answer:
    if isinstance(value, list) and (typed := as_typed(value)):
        return ", ".join(typed)  # the marker knows how many there should be
    is_list = isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1
    return list(map(_text, value)) if is_list else _text(value)


def _split_text(split: dict[str, Any]) -> str:
    if split["operator"] == "present":
        return f"{split['feature']} is present"
    categories = split.get("categories")
    value = (
        f"in {{{', '.join(categories)}}}"
        if categories
        else f"{split['operator']} {split['threshold']}"
    )
    return f"{split['feature']} {value}" + (
        f", missing {split['missing']}" if split.get("missing") else ""
    )


def _trace_answers(trace: dict[str, Any]) -> dict[str, Answer]:
    """A trace's results under their keys. Its data and settings are not looked at."""
    found: dict[str, Any] = {"base": trace.get("base")}
    for iteration in trace["iterations"]:
        prefix, trees = f"iteration{iteration['iteration']}", iteration["trees"]
        found[f"{prefix}.loss"] = iteration.get("loss")
        for k, tree in enumerate(trees):
            name = f"{prefix}.class[{trace['data']['classes'][k]}]" if len(trees) > 1 else prefix
            found |= {f"{name}.{key}": values for key, values in tree.get("rows", {}).items()}
            for node in tree["nodes"]:
                at, split = f"{name}.{node['path']}", node.get("split")
                found |= {
                    f"{at}.{key}": node.get(key)
                    for key in ("G", "H", "similarity", "sse", "weight", "output")
                }
                if (G := _text(node.get("G"))) != "":
                    found[f"{at}.residual_sum"] = G[1:] if G.startswith("-") else f"-{G}"
                if split:
                    found[f"{at}.split"], found[f"{at}.pruned"] = (
                        _split_text(split),
                        node.get("stop") == "pruned",
                    )
                    found[f"{at}.gain"], found[f"{at}.split_sse"] = (
                        split.get("gain"),
                        split.get("sse"),
                    )
                for candidate in (node.get("candidates") or ())[:50]:
                    name_of = f"{at}.candidate[{_split_text(candidate)}]"
                    found[f"{name_of}.gain"], found[f"{name_of}.split_sse"] = (
                        candidate.get("gain"),
                        candidate.get("sse"),
                    )
    return {key: _answer(value) for key, value in found.items() if value is not None}


def _folded(header: str) -> str:
    return re.sub(r"[-_ ]+", " ", header.casefold()).replace("e mail", "email")


def _people(
    content: bytes, where: str
) -> tuple[list[str], int | None, list[tuple[int, list[str]]]]:
    """A table's header, the column that names its people, and its other rows."""
    rows = [(line, list(map(as_text, cells))) for line, cells in read_rows(content, where)]
    if not rows:
        raise InputError(f"{where} is empty.")
    limits.check_count(len(rows) - 1, limits.STUDENTS, "students", where)
    for start, (_, cells) in enumerate(rows[:10]):
        folded = list(map(_folded, cells))
        if (
            column := next((folded.index(name) for name in _ID_HEADERS if name in folded), None)
        ) is not None:
            return (
                cells,
                column,
                [
                    row
                    for row in rows[start + 1 :]
                    if row[1] != cells and not row[1][0].startswith(("# ", "```"))
                ],
            )
    return rows[0][1], None, rows[1:]


def _class_table(content: bytes, where: str, owner: str | None = None) -> list[Submission]:
    header, column, rows = _people(content, where)
    if column is None and len(rows) > 1:
        raise InputError(f"{where} needs a column named student, and a column for each key.")
    if twice := [name for name, count in Counter(header).items() if name and count > 1]:
        raise InputError(f"{where}: two columns are named {quoted(twice[0])}.")
    if not rows:
        raise InputError(f"{where} has a header but no students.")
    folded = list(map(_folded, header))
    emails = [i for i, name in enumerate(folded) if name.startswith("email")]
    if emails and "start time" in folded and folded[column or 0] == "id":
        column = emails[0]  # a form's export numbers its responses under ID
    keys = [i for i, name in enumerate(folded) if name not in ("", *_ID_HEADERS, *_FORM_HEADERS)]
    submissions = []
    for line, cells in rows:
        source = f"{where}, line {line}"
        student = (
            (cells[column] if column is not None and column < len(cells) else "")
            or owner
            or f"line {line}"
        )
        if any(cells[len(header) :]) or len(cells) <= max(keys, default=0):
            error = f"{source} has {len(cells)} cells, but the header has {len(header)}."
            submissions.append(Submission(student, source, error=error))
        else:
            submissions.append(Submission(student, source, {header[i]: cells[i] for i in keys}))
    return submissions


def read_roster(path: str | os.PathLike[str]) -> list[str]:
    """Student ids, from a column named student, id or the like, or from a plain list."""
    where = os.fspath(path)
    header, column, rows = _people(
        files.read_bytes(Path(path), where, limits.ANSWER_BYTES, "a roster"), where
    )
    if column is None and sum(map(bool, header)) > 1:
        raise InputError(f"{where} needs a column named student, or else just one id on each line.")
    rows = [(1, header), *rows] if column is None else rows
    seen: dict[str, str] = {}
    for line, cells in rows:
        student = cells[column or 0] if (column or 0) < len(cells) else ""
        if not student or student.casefold() in seen:
            cause = f"{quoted(student)} is listed twice" if student else "the student's id is empty"
            raise InputError(f"{where}, line {line}: {cause}.")
        seen[student.casefold()] = student
    if not seen:
        raise InputError(f"{where} lists no students.")
    return list(seen.values())
