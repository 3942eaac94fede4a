"""Resolves the class name in a `Spectra` that version 0.1.0 pickled."""

from .._io.result import Spectra

__all__ = ["Spectra"]
