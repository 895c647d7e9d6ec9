"""What a Rust program relies on, as rustdoc's pages declare it: types, their members and traits, and functions."""

import html
import re
from collections.abc import Iterator
from pathlib import Path

DECLARATION = re.compile(r'<pre class="rust item-decl">(.*?)</pre>', re.DOTALL)
FIELD = re.compile(r'<span id="(?:structfield|variant\.(\w+)\.field)\.[^>]*>.*?<code>(.*?)</code>', re.DOTALL)
MEMBER = re.compile(
    r'<section id="[^"]*" class="(variant|method|associatedconstant|impl)">.*?class="code-header">(.*?)</h\d>',
    re.DOTALL,
)
OTHERS_PROMISES = re.compile('<h2 id="(?:aliased-type|blanket-implementations)"')
PARAMETER_NAME = re.compile(r"(?:(?<=\()|(?<=, ))\w+: ")
# The compiler's other automatic traits, like its markers, come and go with its releases.
THREAD_TRAIT = re.compile(r"impl\S* (?:Send|Sync) for ")


def surface(pages: Path) -> list[str]:
    return [f"{page.suffixes[0][1:]}: {fact}" for page in pages.glob("*.*.html") for fact in facts(page.read_text())]


def facts(page: str) -> Iterator[str]:
    """What is promised of one item."""
    page = OTHERS_PROMISES.split(page)[0]
    own, _, automatic = page.partition('<h2 id="synthetic-implementations"')
    (declaration,) = map(text, DECLARATION.findall(own))
    members = [(kind, text(header)) for kind, header in MEMBER.findall(own)]
    parts = [f"{variant} {text(field)}".strip() for variant, field in FIELD.findall(own)]
    parts += [header for kind, header in members if kind == "variant"]
    traits = [header for kind, header in members if kind == "impl" and " for " in header]

    yield re.split(r" \{|\(/\*", unnamed(declaration))[0]
    yield from parts
    is_open = declaration.startswith("#[non_exhaustive]") or "private fields" in declaration
    if parts and not is_open:  # one more would break a pattern
        yield f"has {len(parts)} variants and fields"
    yield from (unnamed(header) for _, header in members if header.startswith("pub "))
    yield from (header for header in traits if "StructuralPartialEq" not in header)
    yield from filter(THREAD_TRAIT.match, (text(header) for _, header in MEMBER.findall(automatic)))


def text(markup: str) -> str:
    """On one line, wherever rustdoc broke it."""
    words = html.unescape(re.sub("<[^>]*>", "", markup.replace('<div class="where">', " "))).split()
    return " ".join(words).replace("( ", "(").replace(", )", ")").rstrip(",")


def unnamed(signature: str) -> str:
    return PARAMETER_NAME.sub("", signature)
