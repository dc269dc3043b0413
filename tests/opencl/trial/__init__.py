"""Checks and times Weft on a GPU, from the archive that `./dev gpu-pack` writes."""
