"""The formats of an export. The command line lists these before it has imported pandas."""

FILE_FORMATS = ("parquet", "csv")
