"""Fills `dist/`."""

import shutil
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path

from tools import headers
from tools.release import binaries, notices
from tools.release.layout import C_ARCHIVE, COMMAND, COMMAND_ARCHIVE, DIST, NOTICES, REPOSITORY, SONAME, VERSION
from tools.shell import ROOT, run, step

# The prefix follows the file, so the archive works wherever it is unpacked.
PKG_CONFIG = f"""\
prefix=${{pcfiledir}}/../..
includedir=${{prefix}}/include
libdir=${{prefix}}/lib

Name: Plinth
Description: Parquet, codecs and reductions on the GPU
Version: {VERSION}
Cflags: -I${{includedir}}
Libs: -L${{libdir}} -lplinth
"""


def everything() -> None:
    shutil.rmtree(DIST, ignore_errors=True)
    step("binaries", binaries.compile_all)
    step("notices", write_legal_files)
    step("archives", write_archives)
    step("jars", write_jars)


def write_legal_files() -> None:
    NOTICES.mkdir(parents=True)
    shutil.copy(ROOT / "LICENSE", DIST)
    notices.write(NOTICES)


def write_archives() -> None:
    binaries.copy_stripped(binaries.COMMAND, COMMAND)
    archive(COMMAND_ARCHIVE, lambda top: binaries.copy_stripped(binaries.COMMAND, top / "bin/plinth"))
    archive(C_ARCHIVE, lay_out_c_library)


def lay_out_c_library(top: Path) -> None:
    binaries.copy_stripped(binaries.LIBRARY, top / "lib" / SONAME)
    (top / "lib/libplinth.so").symlink_to(SONAME)
    (top / "lib/pkgconfig").mkdir()
    (top / "lib/pkgconfig/plinth.pc").write_text(PKG_CONFIG)
    shutil.copytree(headers.FFI / "include", top / "include")


def archive(path: Path, lay_out: Callable[[Path], None]) -> None:
    """Packs one folder of the archive's name, with the licence, the notices and what `lay_out` puts there."""
    with tempfile.TemporaryDirectory() as folder, tarfile.open(path, "w:gz", compresslevel=6) as tar:
        top = Path(folder) / path.name.removesuffix(".tar.gz")
        shutil.copytree(NOTICES, top / NOTICES.name)
        shutil.copy(ROOT / "LICENSE", top)
        lay_out(top)
        tar.add(top, top.name, filter=without_owner)


def without_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    return entry


def write_jars() -> None:
    properties = {"library": binaries.LIBRARY, "notices": NOTICES, "repository": REPOSITORY}
    run("gradle", "--quiet", "publish", *(f"-Pplinth.{name}={path}" for name, path in properties.items()))
    for jar in REPOSITORY.rglob("*.jar"):
        (DIST / jar.name).hardlink_to(jar)
