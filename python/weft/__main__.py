"""`python -m weft` is the `weft` command."""

from weft import main

main()
