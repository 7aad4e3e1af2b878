"""The command's start. Until its imports are done, Ctrl-C simply ends the process."""

import signal


def main() -> None:
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    from postcrunch import cli

    cli.main()


if __name__ == "__main__":
    main()
