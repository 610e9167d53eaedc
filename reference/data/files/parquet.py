"""The rows of a Parquet file as text, and what its types say about each column."""

from typing import IO, Any

from reference.data.extras import needs
from reference.data.files.options import Reading
from reference.data.files.source import RowSource, StatedType, readable
from reference.data.files.text import text_source


def parquet_source(stream: IO[bytes], copy: IO[bytes]) -> RowSource:
    """A Parquet file, rewritten in `copy` as CSV with each float's shortest decimal.

    A cell that CSV cannot hold, such as a list, is written as the name of its type.
    """
    with needs("parquet"):
        import pyarrow.csv
        import pyarrow.parquet
    with readable("Parquet", pyarrow.ArrowException):
        file = pyarrow.parquet.ParquetFile(stream)
        fields = [field for field in file.schema_arrow if not field.name.startswith("__index_")]
        types = {column: _stated(file, field) for column, field in enumerate(fields)}
        flat = [field.name for column, field in enumerate(fields) if types[column].name != "nested"]
        for index, batch in enumerate(file.iter_batches(columns=flat)):
            cells = {
                f.name: batch[f.name] if f.name in flat else pyarrow.repeat(str(f.type), len(batch))
                for f in fields
            }
            options = pyarrow.csv.WriteOptions(include_header=not index)
            pyarrow.csv.write_csv(pyarrow.table(cells), copy, options)
    return text_source(copy, Reading("utf-8", ","))._replace(description="Parquet", types=types)


def _stated(file: Any, field: Any) -> StatedType:
    """What one of Arrow's fields says of its column."""
    name = str(field.type)
    if getattr(field.type, "ordered", False):
        order = file.read([field.name])[0].combine_chunks().dictionary.to_pylist()
        return StatedType("text", tuple(map(str, order)))
    if field.type.num_fields or "binary" in name or name.startswith("extension"):
        return StatedType("nested")
    return StatedType("text" if "string" in name else "float32" if name == "float" else "other")
