"""The version of Weft. The command, the Python package and its wheel all take it from here."""

VERSION = "0.2.0"
