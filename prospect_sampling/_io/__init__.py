"""File readers: from files and directories to a `Spectra`.

One call of `read_spectra` goes through these modules::

    spectra        the public function; validates the arguments into `options.ReadOptions`
    input_files    expands directories, and copies pipes to temporary files
    formats        the registry: chooses a reader by a file's signature or suffix
      tabular/       delimited text, workbooks and Parquet, whose layout must be detected
      instruments/   one adapter per instrument format
      npy            memory-mapped NumPy arrays
      containers     files of named variables: MATLAB, .npz and R
    matrices       applies the column options to a matrix, for all readers but `tabular`
    collection     checks and concatenates the results of several files
    result         the `Spectra` class

A reader is a function ``(path, options) -> Spectra``. To add a format, write one and add an entry
to `formats.FORMATS`.

`FileFormatError` is raised only where a file was found to be invalid or ambiguous. Exceptions of
other libraries become one only inside `errors.convert_library_errors`, so a bug in this package
surfaces as itself. `limits` bounds the memory that a file can claim.
"""
