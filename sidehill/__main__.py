"""`python -m sidehill`."""

from sidehill.cli import main

main()
