"""Gathers the licences of all that the binaries include, from the files that their authors ship."""

import json
import re
import shutil
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from tools import toolchain
from tools.release.layout import PACKAGES, RUST_TARGET
from tools.shell import ROOT, Failure, output

LEGAL_FILE = re.compile(r"(un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)
# Zstandard offers the BSD licence or the GPL, and Plinth takes the first.
DECLINED = "zstd/COPYING"

INTRODUCTION = """\
Plinth is under the Apache License 2.0, in LICENSE. Its native library and its command also include:

- The Rust crates in crates.txt, and the C sources of Zstandard that the zstd-sys crate carries.
- Rust's standard library: rust-standard-library.html.
- Zig's compiler runtime: zig.txt.
- LLVM's libunwind: libunwind.txt.
- The GNU C Library's start-up code and the few functions that it links statically. They are under the LGPL 2.1 or
  later, with an exception that allows linking them into any program. The rest of that library is not included.
- Device code from the headers and the libdevice library of NVIDIA's CUDA Toolkit, which nvcc compiles into the kernels.
  It is copyright NVIDIA Corporation, under the toolkit's licence agreement: https://docs.nvidia.com/cuda/eula/
"""


@dataclass(frozen=True, order=True)
class Crate:
    name: str
    version: str
    licence: str
    repository: str
    folder: Path

    def legal_files(self) -> list[Path]:
        files = [*self.folder.glob("*"), *self.folder.glob("*/*")]
        return sorted(path for path in files if is_legal_file(path))


def is_legal_file(path: Path) -> bool:
    return path.is_file() and bool(LEGAL_FILE.match(path.name)) and not path.match(DECLINED)


def write(folder: Path) -> None:
    (folder / "README.txt").write_text(INTRODUCTION)
    (folder / "crates.txt").write_text(describe(linked_crates()))
    rust_notices = toolchain.rust_sysroot() / "share/doc/rust/COPYRIGHT-library.html"
    shutil.copyfile(rust_notices, folder / "rust-standard-library.html")
    shutil.copyfile(toolchain.zig_sources() / "LICENSE", folder / "zig.txt")
    shutil.copyfile(toolchain.zig_sources() / "lib/libunwind/LICENSE.TXT", folder / "libunwind.txt")


def linked_crates() -> list[Crate]:
    """The lock file's packages, less those that only tests, macros, build scripts or other platforms use."""
    edges = ["--edges=normal,no-proc-macro", f"--target={RUST_TARGET}", "--prefix=none"]
    linked = set(re.findall(r"^(\S+) v(\S+)", output("cargo", "tree", "--locked", *PACKAGES, *edges), re.MULTILINE))
    metadata = output("cargo", "metadata", "--locked", "--format-version=1", f"--filter-platform={RUST_TARGET}")
    return sorted(
        Crate(each["name"], each["version"], each["license"], each["repository"], Path(each["manifest_path"]).parent)
        for each in json.loads(metadata)["packages"]
        if each["source"] and (each["name"], each["version"]) in linked
    )


def describe(crates: list[Crate]) -> str:
    """A list of the crates, and then each distinct text once, under the names of those that it covers."""
    covered: dict[str, list[str]] = defaultdict(list)
    for crate in crates:
        for text in dict.fromkeys(path.read_text().strip() for path in texts_for(crate, crates)):
            covered[text].append(crate.name)
    listing = "\n".join(f"{crate.name} {crate.version}: {crate.licence}, {crate.repository}" for crate in crates)
    sections = [f"{'=' * 120}\nFor {', '.join(names)}:\n\n{text}" for text, names in covered.items()]
    return "\n\n".join([listing, *sections]) + "\n"


def texts_for(crate: Crate, crates: list[Crate]) -> list[Path]:
    """A few crates leave their licence out. Another from the same repository may have it, or it may be Plinth's own."""
    siblings = (other for other in crates if (other.repository, other.licence) == (crate.repository, crate.licence))
    for source in (crate, *siblings):
        if files := source.legal_files():
            return files
    if "Apache-2.0" in crate.licence.split(" OR "):
        return [ROOT / "LICENSE"]
    raise Failure(f"{crate.name} {crate.version} has no text for its licence, {crate.licence}")
