"""Answer files and rosters. Answers are untrusted: they stay text, and can name no other file."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from gbexplain.problem import InputError, limits
from gbexplain.problem.answers import Answer, LeftOut, Submission
from gbexplain.problem.numbers import written
from gbexplain.readers import files
from gbexplain.readers.class_tables import ID_HEADERS, folded_header, read_class_table, unquoted
from gbexplain.readers.problem_file import flatten
from gbexplain.readers.yaml_text import as_typed, parse_json, parse_yaml

_TABLES = (".csv", ".tsv", ".xlsx")
_ANSWER_FILES = (*_TABLES, ".yaml", ".yml", ".json", ".txt", "")
_ANSWER_LINE = re.compile(
    r"(student|(?:[\w-]+\.)?"  # the name of a problem
    r"(?:base[\w.]*|(?:iteration\d+|predict)\.[\w.]*(?:\[[^]]*\][\w.]*){0,2})) *[:=](.*)",
    re.I,
)
# A comment, a dotted key, or a word before a number or a nested key: no sentence starts so.
_ENDS_PROSE = re.compile(
    r"#|[\w-]+\.[A-Za-z][\w.]*(\[.*\][\w.]*)?(?<!\.)\"? *:|[a-z][\w-]*: *($|[-+\[\d])|(?i:student):"
)


# How a gradebook, a page of feedback and the other commands' JSON begin.
_OUR_OUTPUT = re.compile(
    r"student,score,max_score,"
    # Canvas's own export gives each assignment's id in brackets, and indents its second line.
    r"|Student,ID,SIS User ID,SIS Login ID,Section,(?![^\n]*\(\d+\)\"?\r?\n)"
    r"[^\n]*\nPoints Possible,{5}[\d.]+\r?\n"
    r"|(Email address|ID number|Username),[^\n]* \(out of [\d.]+\)\"?\r?\n"
    r"|(# |.{0,600}(<title>|\\section\*\{))?Marks for "
    r'|\{\s*"format": "gbexplain-(?!trace)'
    r'|\{\s*"(score|gradable)": .{0,400}"(output_format|tests)"',
    re.DOTALL,
)


def read_answers(
    answers: Any, accept_traces: bool, prose: Sequence[str] = ()
) -> Iterator[Submission | LeftOut]:
    """A file, a folder of files, `-`, a class table, or a dict.

    The answers under the keys in `prose` are sentences, which need not keep to YAML's rules.
    """
    if isinstance(answers, Mapping):
        yield _submission(dict(answers), "answers", "answers", accept_traces)
        return
    if not isinstance(answers, str | os.PathLike):
        raise InputError(f"Answers must be a path or a dict, not {type(answers).__name__}.")
    reader = _Reader(accept_traces, prose)
    name = os.fspath(answers)
    if os.path.isdir(name):
        yield from reader.folder(Path(name))
        return
    path = files.locate(name)[0]
    where = name if path else "standard input"
    if path and path.suffix.lower() not in _TABLES:
        yield reader.file(path, where, path.stem)
        return
    content = files.read_bytes(path, where, limits.ANSWER_BYTES, "an answer file")
    if (path or _is_table(content)) and not is_our_output(content):
        yield from read_class_table(content, where)
    else:
        yield reader.file(None, where, "student", content)


def is_our_output(content: bytes) -> bool:
    is_html_fragment = b">Marks for " in content and b"</h1>" in content  # its styles come first
    return is_html_fragment or bool(_OUR_OUTPUT.match(files.start_of(content)))


def _is_table(content: bytes) -> bool:
    """Standard input has no extension to say so, but a class table opens with its header."""
    header = re.split("[,;\t]", files.start_of(content).partition("\n")[0])
    names = {folded_header(cell.strip('" ')) for cell in header}
    return files.is_workbook(content) or (len(header) > 1 and bool(names & set(ID_HEADERS)))


class _Reader(NamedTuple):
    accept_traces: bool
    prose: Sequence[str]

    def folder(self, folder: Path) -> Iterator[Submission | LeftOut]:
        found = (path for path in sorted(folder.rglob("*")) if not path.is_dir())
        paths = [path for path in found if not _is_clutter(path.relative_to(folder))]
        limits.check_count(len(paths), limits.STUDENTS, "answer files", str(folder))
        answered = {path.parent for path in paths if path.stem.lower() == "answers"}
        for path in paths:
            in_own_folder = path.parent != folder and path.stem.lower() == "answers"
            student = path.parent.name if in_own_folder else path.stem
            if path.parent in answered and path.suffix.lower() not in _ANSWER_FILES:
                yield LeftOut(f"{path} is no answer file, and is left out.")
            elif path.is_symlink() or not path.is_file():
                error = f"{path} is a link or a device, and is not read."
                yield Submission(student, str(path), error=error)
            else:
                yield self.file(path, str(path), student)

    def file(
        self, path: Path | None, where: str, student: str, content: bytes = b""
    ) -> Submission | LeftOut:
        """With no path, its `content` has been read already."""
        try:
            if path:
                content = files.read_bytes(path, where, limits.ANSWER_BYTES, "an answer file")
            found = self._parse(content, path.suffix.lower() if path else "", where, student)
        except InputError as error:
            found = Submission(student, where, error=str(error))
        return replace(found, filed_as=student) if path and isinstance(found, Submission) else found

    def _parse(self, content: bytes, suffix: str, where: str, student: str) -> Submission | LeftOut:
        if is_our_output(content):
            return LeftOut(f"{where} is gbexplain's own output, and is left out.")
        if suffix in _TABLES:
            rows = read_class_table(content, where, student)
            own, *others = [row for row in rows if isinstance(row, Submission)] or rows
            if others:
                raise InputError(
                    f"{where} has answers of several students. Give such a table by itself."
                )
            return own
        text = files.decode(content, where)
        if suffix == ".json" or re.match(r'\s*\{\s*"format"', text):
            tree = parse_json(text, where, keep_digits=True)
            return _submission(tree, where, student, self.accept_traces)
        limits.check_size(len(content), limits.YAML_BYTES, "a YAML file", where)
        text, words = _without_prose(text, self.prose, where)
        has_more = not words or re.search(r"(?m)^ *[^#\s]", text)
        tree = _parse_answers(text, where) if has_more else {}
        found = _submission(tree, where, student, self.accept_traces)
        return replace(found, answers=found.answers | words)


def _is_clutter(path: Path) -> bool:
    return any(
        part.startswith((".", "__MACOSX", "~$")) or part == "Thumbs.db" for part in path.parts
    )


def _without_prose(text: str, keys: Sequence[str], where: str) -> tuple[str, dict[str, Answer]]:
    """The text with those answers' lines left empty, and the answers as they were typed."""
    if not keys:
        return text, {}
    starts = re.compile(rf"({'|'.join(map(re.escape, keys))}) *:(.*)", re.I)
    lines = text.split("\n")
    typed: dict[str, list[str]] = {}
    key = None
    for position, line in enumerate(lines):
        if start := starts.match(line):
            key, line = start.groups()
        elif _ENDS_PROSE.match(line) or line.startswith("```"):
            key = None
        if key:
            typed.setdefault(key, []).append(line.strip())
            lines[position] = ""
    words: dict[str, Answer] = {}
    for name, pieces in typed.items():
        whole = "\n".join(pieces).strip()
        words[name] = re.sub(r"^[|>][-+]?(\s+|$)", "", whole)
        if whole.startswith(('"', "'")):
            with suppress(InputError):  # the quotes are then the student's own
                quoted = parse_yaml(f"words: {whole}", where)
                words[name] = _text(quoted["words"])
    return "\n".join(lines), words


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
    return written(value) if isinstance(value, float) else unquoted(str(value))


def _answer(value: Any) -> Answer:
    if isinstance(value, list) and (typed := as_typed(value)):
        return ", ".join(typed)  # the marker knows how many there should be
    is_list = isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1
    return list(map(_text, value)) if is_list else _text(value)


def _split_text(split: dict[str, Any]) -> str:
    if split["operator"] == "none":
        return "none"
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
        score = "split_sse"
        if iteration.get("alpha") is not None:  # AdaBoost, whose bound is its mean loss
            found |= {
                f"{prefix}.{key}": iteration[key] for key in ("error", "alpha", "Z", "weights")
            }
            found[f"{prefix}.bound"] = iteration["mean_loss"]
            score = "split_impurity"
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
                    is_positive = not G.startswith("-") and G.strip("0.")
                    found[f"{at}.residual_sum"] = f"-{G}" if is_positive else G.removeprefix("-")
                if split:
                    found[f"{at}.split"] = _split_text(split)
                    found[f"{at}.pruned"] = node.get("stop") == "pruned"
                    found[f"{at}.gain"] = split.get("gain")
                    found[f"{at}.{score}"] = split.get("sse")
                elif any(each["operator"] == "none" for each in node.get("candidates") or ()):
                    found[f"{at}.split"] = "none"
                for candidate in (node.get("candidates") or ())[:50]:
                    name_of = f"{at}.candidate[{_split_text(candidate)}]"
                    found[f"{name_of}.gain"] = candidate.get("gain")
                    found[f"{name_of}.{score}"] = candidate.get("sse")
    return {key: _answer(value) for key, value in found.items() if value is not None}
