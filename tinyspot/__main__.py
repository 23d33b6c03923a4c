"""Start the `tinyspot` command."""

import sys


def main() -> None:
    from cli.main import main as run

    sys.exit(run())


if __name__ == "__main__":
    main()
