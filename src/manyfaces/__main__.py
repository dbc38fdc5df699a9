"""`python -m manyfaces`, which is also what `torchrun -m manyfaces` starts."""

from manyfaces.cli import main

main()
