"""New projects that use the release as the manual says to."""

import shlex
import shutil
from pathlib import Path

from tools import build, toolchain
from tools.manual import pages
from tools.release import contents, layout
from tools.shell import ROOT, output, require

PROJECTS = ROOT / "tests/consumers"
ORDERS = ROOT / "tests/data/orders.parquet"
SUM_OF_PRICES = "3712.50"

EXAMPLE_CLASS = """\
import dev.plinth.*;
import java.nio.file.Path;

public class Example {
  public static void main(String[] args) throws Exception {
%s
  }
}
"""


def expect_sum(printed: str) -> None:
    require(SUM_OF_PRICES in printed, f"expected {SUM_OF_PRICES} in {printed!r}")


def write_readme_example(folder: Path) -> Path:
    statements = pages.first_block("README.md", "java").code
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "Example.java").write_text(EXAMPLE_CLASS % statements)
    return folder / "Example.java"


def new_java_project(kind: str, folder: Path) -> Path:
    shutil.copytree(layout.REPOSITORY, folder / "dist/maven")
    project = shutil.copytree(PROJECTS / kind, folder / kind)
    write_readme_example(project / "src/main/java")
    return project


def check_gradle(folder: Path) -> None:
    project = new_java_project("gradle", folder)
    expect_sum(output("gradle", "--quiet", "--no-daemon", "run", f"--args='{ORDERS}'", cwd=project))


def check_maven(folder: Path) -> None:
    project = new_java_project("maven", folder)
    # Maven's plugins are kept from run to run, but a copy of Plinth would hide the one under test.
    downloads = toolchain.CACHE / "maven-downloads"
    shutil.rmtree(downloads / "dev/plinth", ignore_errors=True)
    options = ["--quiet", "--batch-mode", "--strict-checksums", f"-Dmaven.repo.local={downloads}"]
    expect_sum(output(toolchain.maven(), *options, "compile", "exec:java", f"-Dexec.args='{ORDERS}'", cwd=project))


def check_c(folder: Path) -> None:
    libraries = contents.unpack(layout.C_ARCHIVE, folder) / "lib"
    flags = output("pkg-config", "--cflags", "--libs", "plinth", env={"PKG_CONFIG_PATH": str(libraries / "pkgconfig")})
    (folder / "sum.c").write_text(pages.first_block("docs/c.md", "c").code)
    output("cc", "sum.c", *shlex.split(flags), f"-Wl,-rpath,{libraries}", "-o", "sum", cwd=folder)
    expect_sum(output(folder / "sum", ORDERS, cwd=folder))
    expect_sum(output(folder / "sum", ORDERS, cwd=folder, env=build.simulator_environment()))


def check_cargo_install(folder: Path) -> None:
    """Installs the last commit, as cheaply as it can be: unoptimised, and with kernels only if nvcc is on the path."""
    install = ["cargo", "install", "--quiet", "--locked", f"--git={ROOT.as_uri()}", "plinth-cli", f"--root={folder}"]
    # A target folder that was kept would save minutes, but Cargo would take an earlier commit's build in it as fresh.
    cheaply = ["--debug", "--config=profile.dev.debug=false"]
    output("env", "--unset=PLINTH_NVCC", *install, *cheaply, cwd=folder)
    expect_sum(output(folder / "bin/plinth", "stats", ORDERS, cwd=folder))
