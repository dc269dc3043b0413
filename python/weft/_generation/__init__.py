"""Language models: `weft.Generator`, and the command `weft generate`."""
