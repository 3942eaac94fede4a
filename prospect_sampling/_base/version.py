"""The package version, in the lowest layer because every result records it."""

__version__ = "0.2.0"
