"""The one reader of tables: CSV, TSV, standard input and workbooks."""

from reference.data.files.options import Reading

__all__ = ["Reading"]
