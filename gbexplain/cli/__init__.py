"""The command line. Each command parses its flags, calls the library and prints."""

from gbexplain.cli.app import app


def main() -> None:
    app(prog_name="gbexplain")
