"""Checks that imports point one way, among the library's folders and among the plugin's packages."""

import re
from collections.abc import Iterator
from pathlib import Path

from tools.shell import ROOT, Failure

LIBRARY = ROOT / "rust/plinth/src"
PLUGIN = ROOT / "java/plinth-spark/src"
# Each may import only those before it.
FOLDERS = ["device", "memory", "column", "codec", "compute", "expr", "parquet", "exec"]
PACKAGES = ["base", "expr", "exec", "scan", "write", "shuffle", "plan"]


def check() -> None:
    if faults := [*library_faults(), *plugin_faults()]:
        raise Failure("\n".join(faults))


def library_faults() -> Iterator[str]:
    homes = {folder: folder for folder in FOLDERS}
    for folder, names in re.findall(r"^pub use self::(\w+)::([^;]+);", (LIBRARY / "lib.rs").read_text(), re.MULTILINE):
        homes |= dict.fromkeys(re.findall(r"\w+", names), folder)
    for folder in FOLDERS:
        for path in (LIBRARY / folder).rglob("*.rs"):
            code = re.sub(r"//.*", "", path.read_text())
            for listed, single in re.findall(r"\bcrate::(?:\{([^}]*)\}|(\w+))", code):
                used = (homes.get(name) for name in re.findall(r"\w+", listed or single))
                yield from upward(path, folder, {home for home in used if home}, FOLDERS)


def plugin_faults() -> Iterator[str]:
    for package in PACKAGES:
        for path in PLUGIN.glob(f"*/java/dev/plinth/spark/{package}/*.java"):
            used = re.findall(r"^import dev\.plinth\.spark\.(\w+)", path.read_text(), re.MULTILINE)
            yield from upward(path, package, set(used), PACKAGES)


def upward(path: Path, own: str, used: set[str], order: list[str]) -> Iterator[str]:
    for layer in sorted(used.intersection(order[order.index(own) + 1 :])):
        yield f"{path.relative_to(ROOT)} imports {layer}, which lies above {own}"
