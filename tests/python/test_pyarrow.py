"""Arrow's C interfaces, with pyarrow on the other side."""

import ctypes
import tempfile
import unittest
from ctypes import c_uint64
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from plinth_c import (
    ROOT,
    PlinthError,
    Rig,
    Struct,
    call,
    devices,
    export_batch,
    export_options,
    import_column,
    open_rig,
)

ORDERS = ROOT / "tests/data/orders.parquet"
ROWS = 40


def every_type() -> pa.RecordBatch:
    place = pa.struct([("flag", pa.bool_()), ("cost", pa.decimal128(5, 2)), ("words", pa.large_list(pa.string()))])
    makers: dict[pa.DataType, Any] = {
        pa.null(): lambda row: None,
        pa.bool_(): lambda row: row % 3 == 0,
        **{of: lambda row: row - 20 for of in (pa.int8(), pa.int16(), pa.int32(), pa.int64())},
        **{of: lambda row: row * 6 for of in (pa.uint8(), pa.uint16(), pa.uint32(), pa.uint64())},
        **{of: lambda row: row / 4 for of in (pa.float16(), pa.float32(), pa.float64())},
        **{
            of: lambda row: Decimal(row - 20) / 4
            for of in (pa.decimal32(9, 2), pa.decimal64(4, 2), pa.decimal128(18, 2), pa.decimal256(30, 2))
        },
        pa.decimal256(76, 0): lambda row: Decimal(-row * 10**70),
        pa.date32(): lambda row: date(1950 + row, 1, 1),
        **{of: lambda row: time(3, row) for of in (pa.time32("ms"), pa.time64("us"), pa.time64("ns"))},
        **{of: lambda row: datetime(2024, 1, 1, 3, row) for of in (pa.timestamp("ms"), pa.timestamp("us", "UTC"))},
        pa.binary(3): lambda row: bytes([row] * 3),
        **{of: lambda row: "é" * (row % 5) for of in (pa.string(), pa.large_string(), pa.binary())},
        pa.list_(pa.list_(pa.int8())): lambda row: [[row] * at if at != 2 else None for at in range(row % 4)],
        pa.map_(pa.string(), place): lambda row: [(str(at), {"cost": Decimal(row)}) for at in range(row % 3)],
        place: lambda row: {"flag": row % 2 == 0, "cost": Decimal(-row), "words": ["w" * row, None][: row % 3]},
    }
    columns = [pa.array([make(row) if row % 7 else None for row in range(ROWS)], of) for of, make in makers.items()]
    return pa.record_batch(columns, names=[f"größe {index}" for index in range(len(columns))])


def export(rig: Rig, records: c_uint64, options: Any = None, on_device: bool = False) -> pa.RecordBatch:
    return export_batch(rig, rig.open("batch_from_struct", records), options, on_device)


class PyarrowTest(unittest.TestCase):
    def test_a_reader_streams_what_pyarrow_reads(self) -> None:
        for choice in devices():
            with self.subTest(choice):
                stream = Struct()
                with open_rig(choice) as rig:
                    call("reader_export", rig.read(ORDERS), None, stream)
                table = pa.RecordBatchReader._import_from_c(stream.address).read_all()
                self.assertEqual(table, pq.read_table(ORDERS))

    def test_slices_of_every_type_come_back(self) -> None:
        whole = every_type()
        for choice in devices():
            for start, rows in [(0, ROWS), (3, 0), (9, 22), (39, 1)]:
                with self.subTest(choice, start=start), open_rig(choice) as rig:
                    part = whole.slice(start, rows)
                    for data in part, whole.to_struct_array().slice(start, rows):
                        self.assertEqual(export(rig, import_column(rig, data)).to_pydict(), part.to_pydict())

    def test_dictionaries_and_views_arrive_as_their_values(self) -> None:
        words = [None if row % 7 == 3 else "é" * (row % 11) for row in range(ROWS)]
        views = pa.concat_arrays([pa.array(words[:20], pa.string_view()), pa.array(words[20:], pa.string_view())])
        places = pa.array([None if row % 5 == 0 else row * 3 % ROWS for row in range(ROWS)], pa.uint8())
        encoded = [pa.DictionaryArray.from_arrays(places, values) for values in [views, *every_type().columns]]
        nested = pa.ListArray.from_arrays(range(ROWS + 1), pa.StructArray.from_arrays([views, encoded[0]], ["v", "d"]))
        columns = [views, pa.array(words, pa.binary_view()), pa.array(words).dictionary_encode(), nested, *encoded]
        whole = pa.record_batch(columns, names=[str(index) for index in range(len(columns))])
        for choice in devices():
            for part in whole, whole.slice(9, 22), whole.slice(3, 0):
                with self.subTest(choice, rows=len(part)), open_rig(choice) as rig:
                    self.assertEqual(export(rig, import_column(rig, part)).to_pydict(), part.to_pydict())

    def test_a_summary_of_other_files_is_unsupported(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            footer, summary = pq.read_metadata(ORDERS), Path(folder) / "_metadata"
            footer.set_file_path("orders.parquet")
            footer.write_metadata_file(summary)
            for choice in devices():
                with open_rig(choice) as rig, self.assertRaisesRegex(PlinthError, "^unsupported: .* a _metadata file"):
                    rig.open("reader_next", rig.read(summary))

    def test_device_arrays_on_the_cpu_are_valid_arrow(self) -> None:
        part = every_type().slice(5, 30)
        with open_rig("cpu") as rig:
            records = rig.open("column_slice", import_column(rig, part, on_device=True), c_uint64(6), c_uint64(20))
            plain = export(rig, records, export_options(narrow_decimals=True), on_device=True)
            wide = export(rig, records, export_options(wide_decimals=True, wide_offsets=True), on_device=True)
        for found in plain, wide:
            self.assertEqual(found.to_pydict(), part.slice(6, 20).to_pydict())
        self.assertLessEqual({pa.decimal32(4, 2), pa.string(), pa.large_string()}, set(plain.schema.types))
        self.assertLessEqual({pa.decimal128(4, 2), pa.large_binary()}, set(wide.schema.types))
        self.assertNotIn(pa.string(), wide.schema.types)

    def test_a_device_stream_gives_arrays_and_then_ends(self) -> None:
        stream, schema, array = Struct(), Struct(), Struct()
        with open_rig("cpu") as rig:
            call("reader_export_device", rig.read(ORDERS), export_options(), stream)
        getter = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
        get_schema, get_next = getter(stream.words[1]), getter(stream.words[2])
        self.assertEqual((get_schema(stream, schema), get_next(stream, array)), (0, 0))
        batch = pa.RecordBatch._import_from_c_device(array.address, schema.address)
        self.assertEqual((get_next(stream, array), array.words[8]), (0, 0))
        ctypes.CFUNCTYPE(None, ctypes.c_void_p)(stream.words[4])(stream)
        self.assertEqual(pa.table(batch), pq.read_table(ORDERS))

    def test_field_ids_come_back(self) -> None:
        element = pa.field("element", pa.int8(), metadata={"PARQUET:field_id": "7"})
        schema = pa.schema([pa.field("list", pa.list_(element), nullable=False, metadata={"PARQUET:field_id": "3"})])
        with open_rig("cpu") as rig:
            found = export(rig, import_column(rig, pa.record_batch([[[1]]], schema))).schema
        self.assertTrue(found.equals(schema, check_metadata=True), found)

    def test_an_import_releases_the_array(self) -> None:
        before = pa.total_allocated_bytes()
        with open_rig("cpu") as rig:
            import_column(rig, every_type())
            self.assertEqual(pa.total_allocated_bytes(), before)

    def test_what_plinth_cannot_hold_is_refused(self) -> None:
        too_long = pa.array([1, Decimal(10**20)], pa.decimal128(38, 0)).view(pa.decimal128(9, 0))
        refusals = [
            (too_long, "invalid argument: a decimal has more digits"),
            (pa.DictionaryArray.from_arrays([1], ["a"], safe=False), "invalid argument: index 1, at position 0"),
            (
                pa.Array.from_buffers(pa.string_view(), 1, [None, pa.py_buffer(b"d" + bytes(15))]),
                "invalid .* view of row 0",
            ),
            (pa.array([1], pa.duration("s")), "unsupported: .* Duration"),
            (pa.array([{"at": 1}], pa.struct([("at", pa.timestamp("s"))])), 'unsupported: field "at"'),
        ]
        for choice in devices():
            for array, message in refusals:
                with self.subTest(choice), open_rig(choice) as rig, self.assertRaisesRegex(PlinthError, message):
                    import_column(rig, array)
