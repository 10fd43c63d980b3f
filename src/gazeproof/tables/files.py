"""Files and DataFrames as named columns. Libraries decode, find the dialect and parse; this finds the header."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from gazeproof.errors import InputError
from gazeproof.tables.columns import Column, shown

MAX_ROWS = 50_000_000
MAX_FILE_BYTES = 16 * 2**30
NULL_LABELS = "gazeproof_null_labels"  # key in DataFrame.attrs
_HEAD_BYTES = 4 * 2**20
_HEAD_LINES = 200
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


@dataclass(frozen=True)
class Source:
    names: list[str]
    read: Callable[[list[int]], list[Column]]  # the columns at these positions


def file_source(path: Path) -> Source:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path.name} is larger than the limit of {MAX_FILE_BYTES // 2**30} GB.")
    suffix = path.suffix.lower()
    if suffix in (".parquet", ".pq"):
        return _parquet_source(path)
    if suffix in (".xlsx", ".xlsm", ".xls", ".ods"):
        return _workbook_source(path)
    return _text_source(path)


def frame_source(frame: pd.DataFrame) -> Source:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    _check_rows(len(frame))
    names = [str(name).strip() for name in frame.columns]

    def column(position: int) -> Column:
        series = frame.iloc[:, position]
        cells = pa.array(series.astype("string") if series.dtype == object else series, from_pandas=True)
        return _column(names[position], cells, null_label=frame.attrs.get(NULL_LABELS, {}).get(names[position]))

    return Source(names, lambda positions: [column(position) for position in positions])


def _parquet_source(path: Path) -> Source:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(path)
    _check_rows(file.metadata.num_rows)
    stored = file.schema_arrow.names

    def read(positions: list[int]) -> list[Column]:
        return [_column(stored[each].strip(), file.read([stored[each]]).column(0)) for each in positions]

    return Source([name.strip() for name in stored], read)


def _workbook_source(path: Path) -> Source:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            sheets = {name: book.get_sheet_by_name(name).to_python() for name in book.sheet_names}
    except CalamineError as error:
        raise InputError(f"{path.name} cannot be read as a workbook: {error}") from error
    # A sheet of notes is no rival to the data; a second sheet of similar size is.
    size = {name: len(rows) * len(rows[0]) if rows else 0 for name, rows in sheets.items()}
    tables = [name for name in sheets if 20 * size[name] >= max(size.values()) and size[name]]
    headers = [sheets[name][0] for name in sheets if size[name]]
    if len(tables) > 1 or (tables and headers.count(sheets[tables[0]][0]) > 1):
        listed = ", ".join(shown(name) for name in sheets if size[name])
        raise InputError(f"{path.name} has data on several sheets ({listed}). Save the one to analyse by itself.")
    rows = sheets[tables[0]] if tables else []
    header = _header_position([[str(cell) for cell in row] for row in rows[:_HEAD_LINES]], path)

    def text(cell: object) -> str:
        return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)

    names = [text(cell).strip() for cell in rows[header]]

    def column(position: int) -> Column:
        return _column(names[position], pa.array([text(row[position]) for row in rows[header + 1 :]], pa.string()))

    return Source(names, lambda positions: [column(position) for position in positions])


def _text_source(path: Path) -> Source:
    import charset_normalizer
    import pyarrow.csv
    from clevercsv import Detector

    def opened() -> pa.NativeFile:
        return pa.input_stream(path, compression="gzip" if path.suffix.lower() == ".gz" else "detect")

    with opened() as stream:
        head = stream.read(_HEAD_BYTES)
    while len(head) > _HEAD_BYTES - 1000 and head[-1] > 127:  # do not end inside a character
        head = head[:-4]
    decoded = charset_normalizer.from_bytes(head, cp_isolation=_ENCODINGS, threshold=1.0).best()
    if decoded is None or "\0" in str(decoded)[:1000]:
        raise InputError(f"{path.name} is not delimited text, Parquet (.parquet) or a workbook (.xlsx).")
    lines = io.StringIO(str(decoded)[:500_000].lstrip("\ufeff"), newline=None).readlines()[:_HEAD_LINES]
    filled = [line for line in lines if line.strip()]
    dialect = Detector().detect("".join(filled[:10] + filled[10:][-30:]), delimiters=list(",;\t| "))
    delimiter = (dialect and dialect.delimiter) or ","
    rows = [next(csv.reader([line[:100_000]], delimiter=delimiter), []) for line in lines]
    header = _header_position(rows, path)
    names = [name.strip() for name in rows[header]]
    cells = [cell.strip() for row in rows[header + 1 :] for cell in row]
    commas, points = (any(re.fullmatch(rf"-?\d+[{mark}](\d\d?|\d{{4,}})", cell) for cell in cells) for mark in ",.")
    decimal_comma = not points and (commas or (delimiter == ";" and not any("." in cell[1:] for cell in cells)))

    def read(positions: list[int]) -> list[Column]:
        wanted = [str(position) for position in positions]
        ragged: list[str] = []

        def on_ragged_row(row: pyarrow.csv.InvalidRow) -> str:
            if not row.text.strip(delimiter + " \t\x1a"):
                return "skip"
            ragged.append(f"the line {shown(row.text)} has {row.actual_columns} cells, but the header has {len(names)}")
            return "error"

        options = (
            pyarrow.csv.ReadOptions(
                skip_rows=header + 1,
                column_names=[str(position) for position in range(len(names))],
                encoding="utf8" if decoded.encoding in ("ascii", "utf_8") else decoded.encoding,
                block_size=4 * 2**20,
                use_threads=False,
            ),
            pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=True, invalid_row_handler=on_ragged_row),
            pyarrow.csv.ConvertOptions(
                include_columns=wanted, column_types=dict.fromkeys(wanted, pa.dictionary(pa.int32(), pa.string()))
            ),
        )
        batches, count = [], 0
        try:
            with opened() as stream:
                for batch in pyarrow.csv.open_csv(stream, *options):
                    batches.append(batch)
                    _check_rows(count := count + batch.num_rows)
        except pa.ArrowInvalid as error:
            cause = ragged[0] if ragged else "its text is not all UTF-8" if "UTF8" in str(error) else str(error)
            raise InputError(f"{path.name} cannot be read: {cause}.") from error
        table = pa.Table.from_batches(batches)
        return [_column(names[each], table[str(each)], decimal_comma=decimal_comma) for each in positions]

    return Source(names, read)


def _header_position(rows: Sequence[Sequence[str]], path: Path) -> int:
    """The fullest row of words above the data. Titles and notes fill fewer cells, and data rows hold numbers."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if sum(count > 0 for count in filled) < 2:
        raise InputError(f"{path.name} has no rows of data under a header.")
    width = np.median([len(row) for row, count in zip(rows, filled, strict=True) if count][-50:])
    fullest = max(count for row, count in zip(rows, filled, strict=True) if len(row) <= width)
    candidates = []
    for position, row in enumerate(rows):
        if len(row) <= width + 1 and filled[position] > fullest / 2:
            if candidates and any(re.fullmatch(r"[-+]?\d[\d.,]*", cell.strip()) for cell in row):
                break
            candidates.append(position)
    return max(candidates, key=lambda each: (len(rows[each]) == width, filled[each] >= fullest - 1), default=0)


def _column(
    name: str, cells: pa.Array | pa.ChunkedArray, *, decimal_comma: bool = False, null_label: str | None = None
) -> Column:
    chunks = cells.chunks if isinstance(cells, pa.ChunkedArray) else [cells]
    if not pa.types.is_dictionary(cells.type):
        return Column(name, pa.concat_arrays(chunks or [pa.array([], cells.type)]), None, decimal_comma, null_label)
    # The chunks' dictionaries are laid end to end, with one null after them: merging them costs more than it saves.
    starts = np.cumsum([0] + [len(chunk.dictionary) for chunk in chunks]).tolist()
    index = [
        chunk.indices.cast(pa.int32()).fill_null(starts[-1] - start).to_numpy() + start
        for chunk, start in zip(chunks, starts, strict=False)
    ]
    distinct = pa.concat_arrays([*(chunk.dictionary for chunk in chunks), pa.nulls(1, cells.type.value_type)])
    return Column(name, distinct, np.concatenate([np.empty(0, np.int32), *index]), decimal_comma, null_label)


def _check_rows(count: int) -> None:
    if count > MAX_ROWS:
        raise InputError(f"The table has more than the limit of {MAX_ROWS:,} rows. Downsample it or split it.")
