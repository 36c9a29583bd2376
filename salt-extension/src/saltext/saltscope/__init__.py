"""Saltscope's extension for the Salt master."""

__version__ = "0.1.0"
