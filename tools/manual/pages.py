"""Reads the manual's pages: their code blocks, headings and links."""

import re
from dataclasses import dataclass
from pathlib import Path

from tools.shell import ROOT

# A fenced block, and the `text` block after it if only a blank line lies between them.
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Block:
    page: Path
    line: int
    language: str
    code: str
    output: str

    def __str__(self) -> str:
        return f"{self.page.relative_to(ROOT)}:{self.line}"


def every_page() -> list[Path]:
    return [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page: Path) -> list[Block]:
    text = page.read_text("utf-8")
    return [
        Block(page, text.count("\n", 0, found.start()) + 1, found[1], found[2], found[3] or "")
        for found in BLOCK.finditer(text)
    ]


def first_block(page: str, language: str) -> Block:
    return next(block for block in blocks(ROOT / page) if block.language == language)


def prose(page: Path) -> str:
    """The page without its code blocks."""
    return BLOCK.sub("", page.read_text("utf-8"))


def links(page: Path) -> list[str]:
    """The targets of the links and images that stay within the repository."""
    return re.findall(r"\]\((?!https://)([^)]+)\)", prose(page))


def anchors(page: Path) -> set[str]:
    """The names that GitHub gives the page's headings."""
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
