"""Just enough of plinth.h, through ctypes, to pass Arrow data in and out."""

import ctypes
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from ctypes import byref, c_bool, c_char_p, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any

import pyarrow as pa

ROOT = Path(__file__).parents[2]
LIBRARY_PATH = ROOT / "target/release/libplinth.so"
LIBRARY = ctypes.CDLL(str(LIBRARY_PATH))
LIBRARY.plinth_last_error.restype = c_char_p


class PlinthError(Exception):
    pass


def sized(*fields: Any) -> Any:
    """A pointer to a struct of its size and then these fields. Plinth takes the ones that are left out as zero."""
    return byref(sized_array([fields]))


def sized_array(rows: Sequence[Sequence[Any]]) -> Any:
    """An array of such structs."""
    types = [c_size_t, *map(type, rows[0] if rows else [])]
    struct = type("Sized", (ctypes.Structure,), {"_fields_": [(f"field{at}", of) for at, of in enumerate(types)]})
    return (struct * len(rows))(*[struct(ctypes.sizeof(struct), *row) for row in rows])  # type: ignore[operator]


def export_options(wide_decimals: bool = False, wide_offsets: bool = False, narrow_decimals: bool = False) -> Any:
    return sized(c_bool(wide_decimals), c_bool(wide_offsets), c_bool(narrow_decimals))


class Struct:
    """Room for any of Arrow's structs."""

    def __init__(self) -> None:
        self.words = (c_uint64 * 16)()
        self.address = ctypes.addressof(self.words)
        self._as_parameter_ = c_void_p(self.address)


def call(name: str, *arguments: Any) -> None:
    if getattr(LIBRARY, f"plinth_{name}")(*arguments) != 0:
        raise PlinthError(LIBRARY.plinth_last_error().decode())


class Rig:
    """A device and a stream, and the handles that a test opens."""

    def __init__(self, choice: str) -> None:
        self.handles: list[c_uint64] = []
        self.device = self.open("device_open", sized(c_char_p(choice.encode())))
        self.stream = self.open("stream_new", self.device)

    def open(self, name: str, *arguments: Any) -> c_uint64:
        handle = c_uint64()
        call(name, *arguments, byref(handle))
        self.handles.append(handle)
        return handle

    def read(self, path: Path) -> c_uint64:
        scan = self.open("scan_new", sized())
        call("scan_add", scan, self.open("file_open_path", bytes(path)), sized())
        return self.open("reader_new", self.stream, scan)


def import_column(rig: Rig, data: Any, on_device: bool = False) -> c_uint64:
    schema, array = Struct(), Struct()
    (data._export_to_c_device if on_device else data._export_to_c)(array.address, schema.address)
    try:
        return rig.open("column_import_device" if on_device else "column_import", rig.stream, schema, array)
    except PlinthError:
        pa.Array._import_from_c(array.address, data.type)  # it is still the caller's
        raise
    finally:
        pa.Field._import_from_c(schema.address)


def export_batch(rig: Rig, batch: c_uint64, options: Any = None, on_device: bool = False) -> pa.RecordBatch:
    schema, array = Struct(), Struct()
    call("batch_export_device" if on_device else "batch_export", rig.stream, batch, options, schema, array)
    receive = pa.RecordBatch._import_from_c_device if on_device else pa.RecordBatch._import_from_c
    received = receive(array.address, schema.address)
    received.validate(full=True)
    return received


@contextmanager
def open_rig(choice: str) -> Iterator[Rig]:
    rig = Rig(choice)
    try:
        yield rig
    finally:
        for handle in rig.handles:
            call("close", handle)


def devices() -> list[str]:
    return ["cpu", "cuda"] if os.environ.get("PLINTH_TEST_CUDA") else ["cpu"]
