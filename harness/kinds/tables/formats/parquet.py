"""Tables in Parquet files. A copy has the same schema and metadata."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ....support.files.members import Member
from ..limits import check_bytes, check_size
from ..schema import Field
from .frames import Frame, changed
from .sheets import Changes


@dataclass(eq=False, kw_only=True)
class Parquet(Frame):
    stored: pa.Table

    def write(self, changes: Changes, path: Path) -> None:
        table = self.stored
        for at, change in changes.items():
            field, column = table.field(at), pa.array(changed(self.cells[at], change))
            if change.replaces:
                table = table.set_column(at, field.name, column)
                table = _retyped_for_pandas(table, field.name)
            else:
                table = table.set_column(at, field, column.cast(field.type))
        pq.write_table(table, path)


def read(member: Member) -> Parquet:
    with member.open() as stream:
        _check_limits(stream, member.size)
        table = pq.ParquetFile(stream).read()
    columns = {at: column.to_pandas(types_mapper=_dtype) for at, column in enumerate(table.columns)}
    frame = pd.DataFrame(columns).set_axis(table.column_names, axis=1)
    sheet = Parquet.of(str(member), frame, stored=table, where=member.where)
    for at, name in enumerate(table.column_names):
        if name in (table.schema.pandas_metadata or {}).get("index_columns", ()):
            sheet.declared[at] = Field(kind="carried", reason="index")
    return sheet


def _dtype(stored: pa.DataType) -> Any:
    """Keep Arrow's types, in which an integer with gaps stays an integer."""
    is_text = pa.types.is_string(stored) or pa.types.is_large_string(stored)
    if pa.types.is_dictionary(stored):
        return None
    return pd.StringDtype("pyarrow") if is_text else pd.ArrowDtype(stored)


def _retyped_for_pandas(table: pa.Table, name: str) -> pa.Table:
    """Tell pandas that a column now holds floats, or it would restore the old type."""
    if not (described := table.schema.pandas_metadata):
        return table
    for column in described["columns"]:
        if column.get("field_name", column["name"]) == name:
            column.update(pandas_type="float64", numpy_type="float64", metadata=None)
    return table.replace_schema_metadata(table.schema.metadata | {b"pandas": json.dumps(described)})


def _check_limits(stream: IO[bytes], size: int) -> None:
    """Measure the table without unpacking it. A text that repeats is stored only once."""
    metadata = pq.read_metadata(stream)
    check_size(metadata.num_rows, metadata.num_columns)
    groups = [metadata.row_group(at) for at in range(metadata.num_row_groups)]
    chunks = [group.column(at) for group in groups for at in range(group.num_columns)]
    listed = sum(chunk.num_values for chunk in chunks) - metadata.num_rows * metadata.num_columns
    unpacked = sum(chunk.total_uncompressed_size for chunk in chunks) + 8 * listed
    check_bytes(unpacked, size)
    repeating = (c for c in chunks if c.physical_type == "BYTE_ARRAY" and c.has_dictionary_page)
    if paths := sorted({chunk.path_in_schema for chunk in repeating}):
        packed = pq.ParquetFile(stream, read_dictionary=paths)
        for at in range(len(groups)):
            columns = packed.read_row_group(at, paths).columns
            unpacked += sum(_text_bytes(chunk) for column in columns for chunk in column.chunks)
            check_bytes(unpacked, size)


def _text_bytes(array: pa.Array) -> int:
    """Return the bytes of an array's texts once each cell has its own."""
    if isinstance(array, pa.DictionaryArray):
        return pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    if isinstance(array, pa.StructArray):
        return sum(map(_text_bytes, array.flatten()))
    return _text_bytes(array.values) if pa.types.is_nested(array.type) else 0
