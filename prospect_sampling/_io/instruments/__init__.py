"""Adapters for instrument formats, one module per format.

Each calls the format's library from the ``instruments`` extra, verifies what that library does not
(truncation, sizes), and describes the result as a `matrices.LabeledMatrix`. ASD files and the text
exports need no library. `quantities` normalizes what a file says that it measures.
"""
