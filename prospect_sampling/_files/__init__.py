"""The module path that pickles of version 0.1.0 contain. The readers are in `_io`."""
