"""`python -m hmmface_cli` is `hmmface`."""

from hmmface_cli.cli.main import main

main()
