site_name: prospect_sampling
theme:
  name: readthedocs
  highlightjs: false
nav:
  - Quick start: index.md
  - Tutorial: tutorial.md
  - Choosing a method: choosing.md
  - Methods: methods.md
  - Preprocessing: preprocessing.md
  - Command line: command-line.md
  - Files: files.md
  - Coming from R, skmatter and scikit-learn: coming-from.md
  - Machine-learning data: machine-learning.md
  - Large data: large-data.md
  - Performance: performance.md
  - API: api.md
  - Architecture: architecture.md
validation:
  omitted_files: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_section_style: list
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
