"""The question that `split` answers: one split, at one node."""

from dataclasses import dataclass

from gbexplain.trace.candidates import Candidate
from gbexplain.trace.nodes import Node


@dataclass(frozen=True)
class Inquiry:
    node: Node
    candidate: Candidate | None  # None if the node has none at all
    other_reading: Candidate | None = None  # with <= for <, where that moves a row

    @property
    def best(self) -> Candidate | None:
        return self.node.contest(self.candidate).best if self.candidate else None
