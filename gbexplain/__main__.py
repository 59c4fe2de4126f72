"""Where the program starts."""

import signal


def main() -> None:
    # While modules load there is nothing to tidy up, so Ctrl-C may end the process outright.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    from gbexplain import cli

    cli.main()


if __name__ == "__main__":
    main()
