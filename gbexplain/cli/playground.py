"""The command that opens the playground, or writes it as a site."""

import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from gbexplain.cli.plumbing import Call, command, say
from gbexplain.cli.root import TRAINS, with_example
from gbexplain.problem import InputError
from gbexplain.problem.errors import listing
from gbexplain.problem.options import parse_value, whole


@with_example("playground house.csv")
@command(*TRAINS, formats=None)
def playground(
    call: Call,
    data: Annotated[
        str | None,
        typer.Argument(
            metavar="DATA", help="The file or example that it opens on. Default: house."
        ),
    ] = None,
    port: Annotated[
        str | None,
        typer.Option(metavar="N", help="The port on 127.0.0.1. Default: 8642, or a free one."),
    ] = None,
    no_open: Annotated[bool, typer.Option("--no-open", help="Do not start a browser.")] = False,
    folder: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FOLDER",
            help="Write a static site for any web host. Needs npm.",
        ),
    ] = None,
) -> None:
    """Edit a table and move the settings in a browser, and watch every number."""
    import webbrowser

    from gbexplain.playground.page import first_state, page_files
    from gbexplain.playground.server import Server
    from gbexplain.playground.site import write_site

    call.progress.close()
    if folder is not None and port is not None:
        raise InputError("-o writes a site and serves nothing, so it takes no --port.")
    number = None if port is None else parse_value(whole(0, 65535), port, "--port")
    state = first_state(data, call.options)
    if folder is not None:
        write_site(Path(folder), state, say)
        say(f"Wrote {Path(folder) / 'index.html'}. Put the whole folder on a web host.")
        if state.held:
            say(f"The site holds {listing(state.files())}, which every visitor can read.")
        return
    with Server.on(page_files(state), number) as server:
        print(f"The playground is at {server.address} (Ctrl-C stops it).", flush=True)
        if not no_open:  # a browser in the terminal would not return until it is closed
            threading.Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
        with suppress(KeyboardInterrupt):
            server.serve_forever()
