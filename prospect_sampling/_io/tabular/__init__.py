"""Tables whose layout must be detected: delimited text, workbooks and Parquet.

`table.read_table` runs these steps on any `sources.TableSource`::

    header_detection    separates titles, header rows and samples, by the rules in `row_rules`
    orientation         rejects a table that has one sample per column
    column_selection    chooses the variables, with `column_names` to recognize wavelengths
    data_rows           converts every sample, with `number_parsing` and `arrow_conversion`
    id_detection        chooses the id column
    summary_rows        removes closing rows such as "Mean"

The layout is decided from the first rows. Three invariants hold, each as a property test:

1. Every row that could be a sample is returned, or the file is rejected.
2. Every column whose name is a wavelength is used, or the file is rejected.
3. A file reads the same at every size.

Where two readings are plausible, the error names the option that selects each.
"""
