"""The `harness` command."""

import sys


def main() -> None:
    try:
        from .cli import commands

        commands(prog_name="harness")
    except KeyboardInterrupt:  # while the libraries load
        sys.exit(130)


if __name__ == "__main__":
    main()
