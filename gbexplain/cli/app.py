"""The commands. Each imports what only it needs, so that the others start quickly."""

from gbexplain.cli import explaining, teaching  # importing them registers their commands
from gbexplain.cli.root import app

__all__ = ["app", "explaining", "teaching"]
