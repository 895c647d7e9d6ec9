"""Several copies of the shared library in one process, as a jar's and a C program's own would be."""

import ctypes
import shutil
import unittest
from ctypes import byref, c_char_p, c_uint64, c_void_p
from pathlib import Path
from tempfile import TemporaryDirectory

from plinth_c import LIBRARY_PATH

INVALID_ARGUMENT = 1


class CopiesTest(unittest.TestCase):
    def copy(self) -> str:
        return str(shutil.copy(LIBRARY_PATH, self.enterContext(TemporaryDirectory())))

    def test_a_copy_refuses_the_handles_of_another(self) -> None:
        first, second = ctypes.CDLL(self.copy()), ctypes.CDLL(self.copy())
        of_first, of_second = c_uint64(), c_uint64()
        self.assertEqual(first.plinth_expr_parse(c_char_p(b"1"), byref(of_first)), 0)
        self.assertEqual(second.plinth_expr_parse(c_char_p(b"2"), byref(of_second)), 0)

        self.assertEqual(second.plinth_close(of_first), INVALID_ARGUMENT)
        self.assertEqual(first.plinth_close(of_second), INVALID_ARGUMENT)
        self.assertEqual((first.plinth_close(of_first), second.plinth_close(of_second)), (0, 0))

    def test_a_copy_is_never_unloaded(self) -> None:
        path = self.copy()
        self.assertEqual(ctypes.CDLL(None).dlclose(c_void_p(ctypes.CDLL(path)._handle)), 0)
        self.assertIn(path, Path("/proc/self/maps").read_text())
