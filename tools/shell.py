"""Runs commands from the root of the checkout."""

import os
import subprocess
import time
from collections.abc import Callable, Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TARGET = ROOT / "target"

Word = str | Path


class Failure(Exception):
    """A step failed, for a reason that its message gives in full."""


class Skip(Exception):
    """A step cannot run here, for a reason that its message gives."""


def require(holds: bool, complaint: str) -> None:
    if not holds:
        raise Failure(complaint)


def step(name: str, action: Callable[[], None]) -> None:
    print(f"== {name}", flush=True)
    start = time.monotonic()
    try:
        action()
    except Skip as reason:
        print(f"== {name}: skipped, since {reason}", flush=True)
    else:
        print(f"== {name}: ok in {time.monotonic() - start:.0f} s", flush=True)


def run(*command: Word, env: Mapping[str, str] | None = None) -> None:
    """Runs a command that must succeed, with `env` added to the environment."""
    subprocess.run(command, cwd=ROOT, env={**os.environ, **(env or {})}, check=True)


def output(*command: Word, env: Mapping[str, str] | None = None, cwd: Path = ROOT) -> str:
    """Runs a command that must succeed, and returns its standard output."""
    environment = {**os.environ, **(env or {})}
    return subprocess.run(command, cwd=cwd, env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout
