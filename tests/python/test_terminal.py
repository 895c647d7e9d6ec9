"""What the command shows on a terminal."""

import os
import pty
import re
import subprocess
import tempfile
import unittest
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from plinth_c import ROOT


def shown(*words: str) -> str:
    screen, terminal = pty.openpty()
    command = [str(ROOT / "target/release/plinth"), *words, "--device=cpu"]
    with subprocess.Popen(command, stdout=terminal, stderr=terminal, env={**os.environ, "TERM": "xterm"}):
        os.close(terminal)
        text = b""
        with suppress(OSError):  # which is how a terminal ends
            while more := os.read(screen, 4096):
                text += more
    os.close(screen)
    return text.decode()


class TerminalTest(unittest.TestCase):
    def setUp(self) -> None:
        self.path = self.enterContext(tempfile.TemporaryDirectory()) + "/rows.parquet"

    def test_the_bar_moves(self) -> None:
        pq.write_table(pa.table({"x": np.arange(8_000_000)}), self.path)
        positions = set(re.findall(r"([\d,]+) of 8,000,000 rows", shown("rewrite", self.path, self.path)))
        self.assertGreaterEqual(len(positions - {"0", "8,000,000"}), 3, positions)

    def test_csv_is_escaped(self) -> None:
        pq.write_table(pa.table({"s": ["\x1b[2J"]}), self.path)
        self.assertEqual(shown("cat", self.path, "--format=csv").split(), ["s", r"\u{1b}[2J"])
