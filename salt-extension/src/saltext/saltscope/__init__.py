"""Saltscope's extension for the Salt master."""

__version__ = "0.2.0"
