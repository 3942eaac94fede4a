"""The benchmark cases, and the asv suites that track them from commit to commit.

`cases` is the table of calls in one process, written with the types of `case_types`, on the data of
`workloads`, compared with `reference_libraries`. `process_cases` lists what needs a process of its
own. `suites` presents both to asv, and the scripts in ``../scripts`` read the same tables.
"""
