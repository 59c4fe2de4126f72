"""Where the program starts."""

import gc
import signal


def main() -> None:
    # While modules load there is nothing to tidy up, so Ctrl-C may end the process outright.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    gc.disable()  # what loads stays to the end, so searching it for garbage is time lost
    from gbexplain import cli

    gc.freeze()
    gc.enable()
    cli.main()


if __name__ == "__main__":
    main()
