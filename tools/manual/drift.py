"""Finds, without running anything, where the manual no longer fits the repository."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from tools import cli
from tools.manual import pages
from tools.manual.examples import BUILDERS
from tools.manual.pages import Block
from tools.release.layout import VERSION
from tools.shell import ROOT, output

# The projects that `./dev release` builds, from which blocks in these languages are quoted.
PROJECTS = {"groovy": ROOT / "tests/consumers/gradle/build.gradle", "xml": ROOT / "tests/consumers/maven/pom.xml"}
# Its queries are run by the plugin's ExampleTest, where a Spark session is already up.
SPARK_PAGE = ROOT / "docs/spark.md"


def problems() -> Iterator[str]:
    yield from missing_pages()
    for page in pages.every_page():
        for problem in (*broken_links(page), *old_versions(page), *unknown_dev_commands(page)):
            yield f"{page.relative_to(ROOT)}: {problem}"
        if "```" in pages.prose(page):
            yield f"{page.relative_to(ROOT)}: a code block must start its line, and name only a language"
        yield from (f"{block}: nothing runs this block" for block in pages.blocks(page) if is_left_out(block))


def missing_pages() -> Iterator[str]:
    listed = pages.links(ROOT / "README.md")
    for name in (f"docs/{page.name}" for page in ROOT.glob("docs/*.md")):
        if name not in listed:
            yield f"README.md: {name} is not listed"
    for citation in output("git", "grep", "--only-matching", "--perl-regexp", r"(?<!/)docs/[\w-]+\.md").splitlines():
        source, name = citation.split(":")
        if not (ROOT / name).exists():
            yield f"{source}: there is no {name}"


def broken_links(page: Path) -> Iterator[str]:
    for link in pages.links(page):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in pages.anchors(target)):
            yield f"the link to {link} is broken"


def old_versions(page: Path) -> Iterator[str]:
    for version in re.findall(r"(?:plinth[a-z-]*[-:]|<version>)(\d+\.\d+\.\d+)", page.read_text("utf-8")):
        if version != VERSION:
            yield f"it names version {version}, and this is {VERSION}"


def unknown_dev_commands(page: Path) -> Iterator[str]:
    for words in re.findall(r"\./dev ([^`\n|&]+)", page.read_text("utf-8")):
        try:
            cli.parser().parse_args(shlex.split(words, comments=True))
        except SystemExit as stop:
            if stop.code:
                yield f"./dev does not take {words}"


def is_left_out(block: Block) -> bool:
    if block.language == "sh":
        return re.search(r"^\S*\bplinth ", block.code, re.MULTILINE) is not None
    if block.language == "sql":
        return block.page != SPARK_PAGE or not (block.code.endswith(";\n") and block.output)
    if block.language in PROJECTS:
        return "".join(block.code.split()) not in "".join(PROJECTS[block.language].read_text().split())
    return block.language not in {*BUILDERS, "text"}
