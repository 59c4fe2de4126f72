"""A student's answers, as written."""

from dataclasses import dataclass, field

Answer = str | list[str]


@dataclass(frozen=True)
class Submission:
    student: str
    source: str
    answers: dict[str, Answer] = field(default_factory=dict)  # by dotted key
    error: str | None = None  # why the file could not be read
    is_trace: bool = False
    filed_as: str | None = None  # the student whom the file's own name gives


@dataclass(frozen=True)
class LeftOut:
    """Something among the answers that is no student's."""

    reason: str


Roster = dict[str, dict[str, str]]  # each student's other columns, such as name and email
