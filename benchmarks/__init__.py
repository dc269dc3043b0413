"""Times Weft beside other implementations of the same models and programs."""
