"""Holds the public surface to the baselines in api/. Each line there is a promise, which is never taken back."""

from collections.abc import Iterator
from pathlib import Path

from tools import build, headers
from tools.api import baseline, c, java
from tools.shell import ROOT, Failure


def check() -> None:
    problems = [problem for path, lines in surfaces() for problem in baseline.problems(path, lines)]
    if problems:
        raise Failure("\n".join(problems))


def update() -> None:
    build.rust()
    for path, lines in surfaces():
        baseline.update(path, lines)


def surfaces() -> Iterator[tuple[Path, list[str]]]:
    """Each baseline's path, and the lines that it would have today."""
    header = headers.FFI / "include/plinth.h"
    c.check_exports(header, build.RELEASE / "libplinth.so")
    library, plugin = ROOT / "java/plinth/src/main/java", ROOT / "java/plinth-spark/src/main/java"
    yield ROOT / "api/c.txt", c.surface(header)
    yield ROOT / "api/java.txt", java.surface(library)
    yield ROOT / "api/settings.txt", java.settings(library) + java.settings(plugin)
