"""Plots of results, with matplotlib from the `plot` extra.

`selection` chooses the plot of a `Selection`: `scores` (on the coordinates from `projection`),
`spectra` or `leverage`. `size_curve` and `outliers` plot the diagnostics. `style` holds the colors,
and is the only module that draws text, which it never parses as mathtext or TeX because ids, class
names and column names come from users. pyplot is imported only to create a figure.
"""
