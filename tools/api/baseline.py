"""Compares a surface with its baseline. Both are lines whose order means nothing."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tools.shell import Failure

HEADING = "# Written by `./dev api`. A name that the user docs show changes only with an upgrade step in CHANGELOG.md."
# The name by which the docs would show a line, as the first of these to match finds it.
NAMES = [
    r"^setting spark\.plinth\.(\S+)",
    r"^property (\S+)",
    r"(?<!\S)(--[\w-]+)",
    r"(?:^|: )usage (\S+)",
    r"^enum \w+: (\w+)",
    r"^struct \w+: field .*?(\w+), at byte",
    r"^(?:function|struct) (\w+)",
    r"^typedef .*?(Plinth\w+)(?:$|\)\()",
    r"^class \S+\.(\w+)",
    r" (?:pub (?:\w+ )*fn|public .*?) (\w+)(?:<.*?>)?\(",
    r" public static final \S+ (\w+)",
    r"^\w+: (\w+)(?::|$)",
    r"(\w+)(?::|$)",
]


@dataclass(frozen=True)
class Promise:
    """What the user docs show keeps working, unless the changelog tells how to upgrade. All else may change."""

    docs: str
    upgrade_steps: str

    def is_broken_without(self, line: str) -> bool:
        name = next(found[1] for pattern in NAMES if (found := re.search(pattern, line)))
        word = re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-])")
        return bool(word.search(self.docs)) and not word.search(self.upgrade_steps)


def problems(path: Path, lines: list[str], promise: Promise) -> Iterator[str]:
    yield from breaks(path, lines, promise)
    lost, added = recorded(path) - set(lines), set(lines) - recorded(path)
    if lost or added:
        changes = "\n".join([*listed("-", lost), *listed("+", added)])
        yield f"{path} differs from the code. If that is meant, run ./dev api\n{changes}"


def update(path: Path, lines: list[str], promise: Promise) -> None:
    for problem in breaks(path, lines, promise):
        raise Failure(problem)
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in [HEADING, *sorted(set(lines))]))


def breaks(path: Path, lines: list[str], promise: Promise) -> Iterator[str]:
    if lost := {line for line in recorded(path) - set(lines) if promise.is_broken_without(line)}:
        advice = "Keep them, or if users gain by the change, name them in an upgrade step in CHANGELOG.md"
        changes = "\n".join(listed("-", lost))
        yield f"changing these lines of {path} breaks the programs that follow the docs. {advice}\n{changes}"


def recorded(path: Path) -> set[str]:
    return {line for line in path.read_text().splitlines() if not line.startswith("#")} if path.exists() else set()


def listed(mark: str, lines: set[str]) -> list[str]:
    return [f"  {mark} {line}" for line in sorted(lines)]
