"""`python -m acx` is the `acx` command."""

from acx.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
