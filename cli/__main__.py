"""The entry point of `python -m perdure.cli`."""

from . import main

main()
