"""Compares a surface with its baseline. Both are lines whose order means nothing."""

from collections.abc import Iterator
from pathlib import Path

from tools.shell import Failure

HEADING = "# Written by `./dev api`. A line that has been released may never change or go."


def problems(path: Path, lines: list[str]) -> Iterator[str]:
    yield from breaks(path, lines)
    if added := set(lines) - recorded(path):
        yield f"{path} lacks these lines. If they are to be public for ever, run ./dev api\n{listed('+', added)}"


def update(path: Path, lines: list[str]) -> None:
    for problem in breaks(path, lines):
        raise Failure(f"{problem}\nIf these were never released, restore the last release's baseline, and try again.")
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in [HEADING, *sorted(set(lines))]))


def breaks(path: Path, lines: list[str]) -> Iterator[str]:
    if lost := recorded(path) - set(lines):
        yield f"removing or changing these lines of {path} breaks the programs that rely on them\n{listed('-', lost)}"


def recorded(path: Path) -> set[str]:
    return set(path.read_text().splitlines()) - {HEADING} if path.exists() else set()


def listed(mark: str, lines: set[str]) -> str:
    return "\n".join(f"  {mark} {line}" for line in sorted(lines))
