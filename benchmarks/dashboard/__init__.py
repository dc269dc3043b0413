"""Turns benchmark result files into one HTML page."""
