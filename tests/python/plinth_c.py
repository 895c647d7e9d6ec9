"""Just enough of plinth.h, through ctypes, to pass Arrow data in and out."""

import ctypes
import os
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_bool, c_char_p, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[2]
LIBRARY_PATH = ROOT / "target/release/libplinth.so"
LIBRARY = ctypes.CDLL(str(LIBRARY_PATH))
LIBRARY.plinth_last_error.restype = c_char_p


class PlinthError(Exception):
    pass


def sized(*fields: Any) -> Any:
    """A pointer to a struct of its size and then these fields. Plinth takes the ones that are left out as zero."""
    values = [c_size_t(), *fields]
    layout = [(f"field{index}", type(value)) for index, value in enumerate(values)]
    struct = type("Sized", (ctypes.Structure,), {"_fields_": layout})(*values)
    struct.field0 = ctypes.sizeof(struct)
    return byref(struct)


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
