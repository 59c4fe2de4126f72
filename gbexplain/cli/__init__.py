"""The command line. Each command parses its flags, calls the library and prints.

Each imports what only it needs, so that the others start quickly.
"""

import gc
import sys
import warnings

from gbexplain.cli import explaining, playground, teaching  # this registers their commands
from gbexplain.cli.root import app

__all__ = ["app", "explaining", "main", "playground", "teaching"]


def main() -> None:
    # Typer builds every command before it runs one, which takes longer than a lesson does.
    named = [
        c for c in app.registered_commands if c.callback and [c.callback.__name__] == sys.argv[1:2]
    ]
    app.registered_commands = named or app.registered_commands
    if sys.argv[1:2] in (["grade"], ["worksheet"]):
        gc.set_threshold(100_000, 20, 100)  # a class's steps are many, small and long-lived
    if not sys.warnoptions:
        # NumPy's remarks on overflow name lines of source. The page itself shows what came of it.
        warnings.simplefilter("ignore", RuntimeWarning)
    try:
        app(prog_name="gbexplain")
    finally:
        gc.freeze()  # the process is ending, so a last search for garbage would only delay it
