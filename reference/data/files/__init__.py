"""The one reader of tables: delimited text, workbooks and Parquet, from a file or standard input.

`source` unpacks a file, and `text`, `workbook` or `parquet` gives its rows. `layout` finds the
header, `selection` the columns, and `rows` the data. `kinds` settles what each column holds, and
`notation` or `labels` reads it. `tally` counts what is missing, and `table` hands on the result, or
else all the `doubts` in one error.
"""

from reference.data.files.options import Reading
from reference.data.files.table import Dataset, TableFile, open_table, read_table

__all__ = ["Dataset", "Reading", "TableFile", "open_table", "read_table"]
