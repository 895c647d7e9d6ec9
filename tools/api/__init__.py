"""Holds the public surface to the baselines in api/. docs/support.md has the promise that they guard."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from tools import build, headers
from tools.api import baseline, c, command, java, rust
from tools.shell import ROOT, TARGET, Failure, output, run

CONTRIBUTORS_PAGES = ("architecture", "testing")


def check() -> None:
    problems = [problem for path, lines in surfaces() for problem in baseline.problems(path, lines, promise())]
    if problems:
        raise Failure("\n".join(problems))


def update() -> None:
    build.rust()
    for path, lines in surfaces():
        baseline.update(path, lines, promise())


def promise() -> baseline.Promise:
    """A name that a change takes out of the docs still counts, so the last commit's docs are read too."""
    pages = ["README.md", "docs", "java/examples/src/main", *(f":!docs/{page}.md" for page in CONTRIBUTORS_PAGES)]
    docs = [output("git", "grep", "-h", "", *revision, "--", *pages) for revision in ([], ["HEAD"])]
    _, newest_release, *_ = (ROOT / "CHANGELOG.md").read_text("utf-8").split("\n## ")
    return baseline.Promise("".join(docs), newest_release)


def surfaces() -> Iterator[tuple[Path, list[str]]]:
    """Each baseline's path, and the lines that it would have today."""
    header = headers.FFI / "include/plinth.h"
    c.check_exports(header, build.RELEASE / "libplinth.so")
    library, plugin = ROOT / "java/plinth/src/main/java", ROOT / "java/plinth-spark/src"
    yield ROOT / "api/c.txt", c.surface(header)
    yield ROOT / "api/java.txt", java.surface(library)
    yield ROOT / "api/settings.txt", java.settings(library, plugin / "main", plugin / "spark4")
    yield ROOT / "api/command.txt", command.surface(build.RELEASE / "plinth")
    yield ROOT / "api/rust.txt", rust.surface(document_crate())


def document_crate() -> Path:
    """In the debug profile, where having no nvcc does not outdate the release's kernels."""
    pages = TARGET / "doc/plinth"
    shutil.rmtree(pages, ignore_errors=True)  # Cargo leaves the page of an item that has gone
    strict = {"RUSTDOCFLAGS": "--deny=warnings"}
    run("env", "--unset=PLINTH_NVCC", "cargo", "doc", "--quiet", "--no-deps", "--package=plinth", env=strict)
    return pages
