"""Reads back what a plot shows."""

import re


def get_points_by_name(ax):
    """Map each legend entry's name, without its count or remark, to its points."""
    return {re.split(r",| \(", line.get_label())[0]: line.get_xydata() for line in ax.lines}


def get_legend_texts(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def get_annotations(ax):
    return {text.get_text(): text.xy for text in ax.texts}
