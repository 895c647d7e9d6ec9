"""Checks the artifacts without running them: sizes, licences, and what the binaries need and reveal."""

import re
import shutil
import zipfile
from pathlib import Path

from tools import toolchain
from tools.release import binaries, layout
from tools.shell import output, require

MOST_JAR_BYTES = 30_000_000
GLIBC_LIBRARIES = {"ld-linux-x86-64.so.2", "libc.so.6", "libdl.so.2", "libm.so.6", "libpthread.so.0"}


def check(folder: Path) -> None:
    size = layout.PLATFORM_JAR.stat().st_size
    print(f"{layout.PLATFORM_JAR.name} has {size / 1e6:.1f} MB")
    require(size < MOST_JAR_BYTES, f"the platform jar must have under {MOST_JAR_BYTES:,} bytes")
    for jar in (layout.JAR, layout.SPARK_JAR, layout.SPARK3_JAR):
        check_documentation(jar)

    c_archive, command_archive = unpack(layout.C_ARCHIVE, folder), unpack(layout.COMMAND_ARCHIVE, folder)
    jars = [unpack(jar, folder) for jar in (layout.PLATFORM_JAR, layout.SPARK_JAR, layout.SPARK3_JAR)]
    for top in (c_archive, command_archive, *(jar / "META-INF" for jar in jars)):
        require((top / "LICENSE").exists() and (top / "notices/crates.txt").exists(), f"{top} lacks its notices")

    library = c_archive / "lib/libplinth.so"
    for jar in jars:
        [copy] = jar.rglob("*.so")
        require(copy.read_bytes() == library.read_bytes(), f"{jar.name} has another library than the C archive")
    dynamic = output("readelf", "--dynamic", library)
    require(f"[{layout.SONAME}]" in dynamic and "NODELETE" in dynamic, "the library lacks its soname or -z nodelete")
    for binary in (library, command_archive / "bin/plinth"):
        check_needs(binary)
        check_paths(binary)


def unpack(artifact: Path, folder: Path) -> Path:
    """Gives the artifact's top folder."""
    if artifact.suffix == ".jar":
        shutil.unpack_archive(artifact, folder / artifact.stem, "zip")
        return folder / artifact.stem
    output("tar", "--extract", "--file", artifact, "--directory", folder)
    return folder / artifact.name.removesuffix(".tar.gz")


def check_documentation(jar: Path) -> None:
    for classifier, suffix in (("", ".class"), ("-sources", ".java"), ("-javadoc", ".html")):
        with zipfile.ZipFile(jar.with_stem(jar.stem + classifier)) as archive:
            names = archive.namelist()
        is_filled = any(name.startswith("dev/plinth/") and name.endswith(suffix) for name in names)
        require(is_filled and "META-INF/LICENSE" in names, f"{archive.filename} lacks {suffix} files or the licence")


def check_needs(binary: Path) -> None:
    headers = output("objdump", "--private-headers", binary)
    libraries = set(re.findall(r"NEEDED +(\S+)", headers))
    require(libraries <= GLIBC_LIBRARIES, f"{binary.name} needs {libraries - GLIBC_LIBRARIES}")
    newest = max(re.findall(r"GLIBC_(\S+)", headers), key=numbers)
    print(f"{binary.name} needs glibc {newest}")
    require(numbers(newest) <= numbers(layout.OLDEST_GLIBC), f"{binary.name} must run on glibc {layout.OLDEST_GLIBC}")


def numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def check_paths(binary: Path) -> None:
    content = binary.read_bytes()
    for path in (*binaries.local_paths().values(), toolchain.CACHE):
        require(f"{path}/".encode() not in content, f"{binary.name} names {path}")
