"""The one reader of tables: CSV, TSV, standard input and workbooks.

A file's way through it: `text` or `workbook` gives rows of cells; `layout` finds the header,
`selection` the columns and `rows` the data, in blocks; `kinds` settles what each column holds;
`notation` and `decimals` make its numbers exact, or `labels` codes its levels; and `table` hands
them on as a `Dataset`, with `remarks` on each column.
"""

from reference.data.files.dataset import Dataset
from reference.data.files.options import Reading
from reference.data.files.table import TableFile, open_table, read_table

__all__ = ["Dataset", "Reading", "TableFile", "open_table", "read_table"]
