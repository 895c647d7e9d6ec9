"""What a Java program or a Spark job relies on: public classes and their members, and the names of settings."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from tools.shell import output, run

PUBLIC_CLASS = re.compile(r"^(public [a-z ]*?(?:class|interface)) ([\w.$]+)(.*) \{\n((?:.*\n)*?)\}", re.MULTILINE)
SETTING = re.compile(r'"((?:spark\.)?plinth\.[\w.]+)"')
# The classes that a job names in Spark's own settings. The plugin's others are public only for Spark's reflection.
NAMED_CLASS = re.compile(r"public final class (\w+) implements .*\b(?:SparkPlugin|SparkSessionExtensions)\b")


def surface(sources: Path) -> list[str]:
    tools = Path(os.environ["JAVA_HOME"], "bin")
    with TemporaryDirectory() as classes:
        run(tools / "javac", "--release", "11", "-encoding", "UTF-8", "-d", classes, *sources.rglob("*.java"))
        listing = output(tools / "javap", "-protected", "-constants", *Path(classes).rglob("*.class"))
    listing = re.sub(r"\b(?:java\.lang|dev\.plinth)\.(?=[A-Z])", "", listing)
    found = PUBLIC_CLASS.findall(listing)
    return [f"{name}: {fact}" for kind, name, parents, body in found for fact in facts(kind, parents, body)]


def facts(kind: str, parents: str, body: str) -> Iterator[str]:
    """What is promised of one class. Each interface has its own line, so that the class may gain another."""
    superclass, _, interfaces = parents.partition(" implements ")
    yield kind + superclass
    yield from (f"implements {name}" for name in interfaces.split(",") if name)
    members = [member.strip(" ;") for member in body.splitlines()]
    yield from members
    if kind.endswith("interface"):  # one more would break every implementation
        yield f"has {sum(' abstract ' in member for member in members)} abstract methods"


def settings(*sources: Path) -> list[str]:
    text = "".join(path.read_text() for folder in sources for path in folder.rglob("*.java"))
    names = [f"{'setting' if name.startswith('spark.') else 'property'} {name}" for name in SETTING.findall(text)]
    return names + [f"class dev.plinth.spark.{name}" for name in NAMED_CLASS.findall(text)]
