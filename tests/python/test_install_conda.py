"""The installer of conda packages, with no package to fetch, so that it needs no network."""

import sys
import unittest
from pathlib import Path
from tempfile import TemporaryDirectory

from tools.shell import run

WITH_A_LINGERING_THREAD = """
import asyncio, runpy, time
from unittest import mock

deliver = asyncio.BaseEventLoop.call_soon_threadsafe

def deliver_and_linger(*args, sleep=time.sleep, **options):
    deliver(*args, **options)
    while True:
        sleep(0.0001)

asyncio.BaseEventLoop.call_soon_threadsafe = deliver_and_linger
with mock.patch("rattler.solve", mock.AsyncMock(return_value=[])):
    runpy.run_module("tools.install_conda", run_name="__main__")
"""


class InstallCondaTest(unittest.TestCase):
    def test_succeeds_while_the_thread_that_delivered_the_result_is_still_in_python(self) -> None:
        with TemporaryDirectory() as folder:
            prefix = Path(folder) / "prefix"
            run(sys.executable, "-B", "-c", WITH_A_LINGERING_THREAD, "anything", prefix)
            self.assertTrue((prefix / "conda-meta").is_dir())
