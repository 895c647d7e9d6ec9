"""Builds the manual's examples, runs them, and compares what they print with what the pages show."""

import doctest
import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools import build, tests
from tools.manual import pages
from tools.manual.pages import Block
from tools.shell import ROOT, TARGET, Word, run

BUILT = TARGET / "manual"
JARS = ROOT / "java/plinth/build/test-kit/*"
SAMPLE = "orders.parquet"
PROMPT = "$ "

JAVA_IMPORTS = """
    import static dev.plinth.Expr.*; import dev.plinth.*;
    import java.io.*; import java.nio.*; import java.nio.file.*; import java.time.*; import java.util.*;
    import org.apache.arrow.c.*; import org.apache.arrow.vector.ipc.ArrowReader;
    import org.apache.arrow.memory.BufferAllocator; import org.apache.arrow.memory.RootAllocator;
""".replace("\n", "")

Command = list[Word]


def problems() -> list[str]:
    shutil.rmtree(BUILT, ignore_errors=True)
    BUILT.mkdir()
    blocks = [block for page in pages.every_page() for block in pages.blocks(page) if block.language in BUILDERS]
    commands = [BUILDERS[block.language](block) for block in blocks]
    sources = [Path(__file__).with_name("Example.java"), *BUILT.glob("*.java")]
    run("javac", "--release=11", "-encoding", "UTF-8", "-Werror", "-cp", JARS, "-d", BUILT, *sources)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return [problem for problem in pool.map(difference, blocks, commands) if problem]


def difference(block: Block, command: Command) -> str | None:
    shown = block.code if block.language == "console" else block.output
    for place, environment in (("this machine", {}), ("the simulator", build.simulator_environment())):
        printed = outcome(command, environment)
        if not doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS):
            return f"{block}: on {place}, this prints\n{printed}"
    return None


def outcome(command: Command, environment: dict[str, str]) -> str:
    """All that a command prints, in a new folder with the sample files, and its status if it fails."""
    search_path = os.pathsep.join([str(build.RELEASE), os.environ["PATH"]])
    with tempfile.TemporaryDirectory() as folder:
        for sample in ROOT.glob("tests/data/*.parquet"):
            shutil.copy(sample, folder)
        done = subprocess.run(
            command,
            check=False,
            cwd=folder,
            env=os.environ | environment | {"PATH": search_path, "LC_ALL": "C.UTF-8"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
    return done.stdout + (f"(status {done.returncode})\n" if done.returncode else "")


def java(block: Block) -> Command:
    """The block is the body of a method of `Example`."""
    start = f"{JAVA_IMPORTS} class {name(block)} extends Example {{ void run(String[] args) throws Exception {{"
    write(block, "java", start, "}}")
    options = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "--add-opens=java.base/java.nio=ALL-UNNAMED"]
    return ["java", *options, "-cp", f"{BUILT}{os.pathsep}{JARS}", "Example", name(block), SAMPLE]


def c(block: Block) -> Command:
    source = write(block, "c")
    return [tests.compile_c(str(source.with_suffix("").relative_to(TARGET)), str(source.relative_to(ROOT))), SAMPLE]


def rust(block: Block) -> Command:
    libraries = [f"--extern=plinth={build.RELEASE}/libplinth.rlib", f"-Ldependency={build.RELEASE}/deps"]
    run("rustc", "--edition=2024", "--deny=warnings", *libraries, f"--out-dir={BUILT}", write(block, "rs"))
    return [BUILT / name(block), SAMPLE]


def console(block: Block) -> Command:
    """A script that prints each command before its output, as the block does. So a failure shows by its message."""
    lines = [line for line in block.code.splitlines() if line.startswith(PROMPT)]
    script = "".join(f"echo {shlex.quote(line)}\n{line.removeprefix(PROMPT)}\n" for line in lines)
    return ["bash", "-c", script + "exit 0"]


def write(block: Block, extension: str, start: str = "", end: str = "") -> Path:
    """A source file whose lines have the numbers that they have on the page."""
    source = BUILT / f"{name(block)}.{extension}"
    source.write_text(start + "\n" * block.line + block.code + end, "utf-8")
    return source


def name(block: Block) -> str:
    return f"{block.page.stem.lower()}_{block.line}"


BUILDERS: dict[str, Callable[[Block], Command]] = {"java": java, "c": c, "rust": rust, "console": console}
