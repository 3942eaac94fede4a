"""The HTML report of ``--report``: one self-contained page that prints on A4.

`summary` holds what the page shows as plain data. `page` fills the Jinja template
``report.html.jinja`` with it, and escapes all text. The page has no script and loads nothing.
"""
