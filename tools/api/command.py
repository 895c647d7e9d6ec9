"""What a script relies on: the command's subcommands, their arguments and options, and the values that help lists."""

import re
from collections.abc import Iterator
from pathlib import Path

from tools.shell import output

SUBCOMMAND = re.compile(r"^  ([a-z-]+)  ", re.MULTILINE)
USAGE = re.compile(r"^Usage: \S+ (.*)", re.MULTILINE)
OPTION = re.compile(r"^ +(?:(-\w), )?(--[\w-]+)( <\S+>)?(.*)", re.MULTILINE)
VALUES = re.compile(r"\[possible values: (.*?)\]")
UNPROMISED = ("bench", "help")


def surface(program: Path) -> list[str]:
    names = [name for name in SUBCOMMAND.findall(output(program, "-h")) if name not in UNPROMISED]
    return [f"{name}: {fact}" for name in names for fact in facts(output(program, name, "-h"))]


def facts(help_text: str) -> Iterator[str]:
    """The usage holds all that is required, so a new required option changes its line.

    An argument that may repeat may also come once, which is a fact of its own.
    """
    for usage in (re.sub(r"<[^>]+>", "_", each) for each in USAGE.findall(help_text)):
        yield from dict.fromkeys([f"usage {usage.replace('...', '')}", f"usage {usage}"])
    for short, long, value, description in OPTION.findall(help_text):
        yield from (name + " _" * bool(value) for name in (short, long) if name)
        yield from (f"{long} {choice}" for listed in VALUES.findall(description) for choice in listed.split(", "))
