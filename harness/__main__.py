"""Lets `python -m harness` stand for the `twinrun` command."""

from .cli import main

if __name__ == "__main__":
    main()
