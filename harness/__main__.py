"""The `harness` command."""

import atexit
import gc
import sys


def main() -> None:
    try:
        # What is imported lives to the end. Searching it for garbage, while it loads and again at
        # exit, would take a fifth of a short command's time.
        gc.disable()
        from .cli import commands

        gc.freeze()
        gc.enable()
        atexit.register(gc.freeze)
        commands(prog_name="harness")
    except KeyboardInterrupt:  # while the libraries load
        sys.exit(130)


if __name__ == "__main__":
    main()
