"""Checks what is in `dist/`, from a folder outside the checkout."""

import tempfile
from functools import partial
from pathlib import Path

from tools import build
from tools.release import consumers, contents, platforms
from tools.release.layout import DIST
from tools.shell import Failure, step

STEPS = {
    "contents": contents.check,
    "cards": platforms.check_cards,
    "glibc": platforms.check_glibc,
    "c": consumers.check_c,
    "gradle": consumers.check_gradle,
    "maven": consumers.check_maven,
    "cargo": consumers.check_cargo_install,
}


def run_steps(only: list[str] | None = None) -> None:
    if not DIST.exists():
        raise Failure("there is no dist/: run ./dev release")
    build.simulator()
    for name in only or STEPS:
        with tempfile.TemporaryDirectory(prefix="plinth-") as folder:
            step(f"check {name}", partial(STEPS[name], Path(folder)))
