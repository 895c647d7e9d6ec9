"""The steps of `./dev test`, quickest first. The first to fail ends the run."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tools import api, build, fuzz, headers, layers, style, toolchain
from tools.release.layout import SPARK_JAR
from tools.shell import ROOT, TARGET, Failure, Skip, run, step

OUTSIDE_CHECKS = ROOT.parent / "shared/check"
OUTSIDE_CASES = ROOT.parent / "shared/cases"
CASES = {"PLINTH_TEST_CASES": str(OUTSIDE_CASES)} if OUTSIDE_CASES.exists() else {}


def run_steps(names: list[str], full: bool) -> None:
    """Runs the named steps and the builds that they need, or with no names all of them."""
    if unknown := [name for name in names if name not in STEPS]:
        raise Failure(f"there is no step {unknown[0]}, only {', '.join(STEPS)}")
    wanted = {*names, *(need for name in names for need in STEPS[name].needs)} or set(STEPS)
    for name, each in STEPS.items():
        if name in wanted:
            step(name, partial(each.action, full))


def test_simulator(_: bool) -> None:
    build.simulator("selftest")
    run(build.SIMULATOR / "selftest")


def test_rust(full: bool) -> None:
    test = ["cargo", "test", "--release", "--workspace"]
    # The simulator sees the bounds of a buffer only in checking mode, and the arena's use of streams only outside it.
    run(*test, env=build.simulator_environment() | CASES | {"PLINTH_TEST_CHECKING": "1"})
    in_arena = [] if full else ["memory::", "plans::", "read::", "group::the_totals_of_many"]
    run(*test, "--test=library", "--", *in_arena, env=build.simulator_environment() | CASES)
    if full:  # the simulator would take many minutes over these
        run(*test, "--test=codecs", "--", "cpu::huge_chunk", env={"PLINTH_TEST_FULL": "1"})
        large = {"PLINTH_TEST_FULL": "1", "PLINTH_TEST_LARGE": "cpu"} | CASES
        run(*test, "--test=library", "--", "--test-threads=1", "large::", "2_gib", "property::", "spills::", env=large)
        run(*test, "--test=driver_faults", env=build.simulator_environment() | {"PLINTH_TEST_FULL": "1"})
        strict = {"PLINTH_SIM_STRICT": "1", "PLINTH_TEST_CHECKING": "1"}
        run(*test, "--test=codecs", "--test=library", env=build.simulator_environment() | strict)


def test_c_host(full: bool) -> None:
    host = compile_c("c-host", "tests/c/*.c")
    run(host, "cpu", *(["--large"] if full else []))
    run(host, "cuda", env=build.simulator_environment())
    run(host, "cuda", "--lose-device", env=build.simulator_environment())


def test_python(full: bool) -> None:
    run(
        "python",
        "-B",
        "-m",
        "unittest",
        "discover",
        "--start-directory=tests/python",
        env=build.simulator_environment() | ({"PLINTH_TEST_FULL": "1"} if full else {}),
    )


def compile_c(name: str, sources: str) -> Path:
    flags = ["-std=c11", "-Wall", "-Wextra", "-Werror", "-pthread", f"-I{headers.FFI / 'include'}"]
    libraries = [f"-L{build.RELEASE}", f"-Wl,-rpath,{build.RELEASE}", "-lplinth", "-ldl"]
    run("cc", *flags, *sorted(ROOT.glob(sources)), *libraries, "-o", TARGET / name)
    return TARGET / name


def test_java(full: bool) -> None:
    large = {"PLINTH_TEST_LARGE": "cpu"} if full else {}
    tasks = ["check", ":plinth:javadoc", "--exclude-task=:plinth-spark:check"]
    run("gradle", "--console=plain", *tasks, env=build.simulator_environment() | CASES | large)


def test_manual(_: bool) -> None:
    run("gradle", "--quiet", ":plinth:testKit")
    run("python", "-m", "tools.manual")


def test_spark(full: bool) -> None:
    slow = {"PLINTH_TEST_FULL": "1", "PLINTH_TEST_TPCDS": str(toolchain.tpcds_tables())} if full else {}
    run("gradle", "--console=plain", ":plinth-spark:check", env=build.simulator_environment() | slow)
    if full:
        plugin = ROOT / "java/plinth-spark"
        jar = plugin / "build/libs" / SPARK_JAR.name
        run(toolchain.pyspark(), plugin / "src/test/python/pyspark_job.py", jar, env={"SPARK_LOCAL_IP": "127.0.0.1"})


def test_duckdb(_: bool) -> None:
    script = "tests/python/duckdb_reads.py"
    for device in ("cpu", "cuda"):
        run("python", script, build.RELEASE / "plinth", device, env=build.simulator_environment())


def test_fuzzers(full: bool) -> None:
    if not full:
        raise Skip("it needs --full")
    fuzz.fuzz(target=None, seconds=10)


def run_outside_checks(full: bool) -> None:
    if not OUTSIDE_CHECKS.exists():
        raise Skip(f"there is no {OUTSIDE_CHECKS}")
    options = ["--full"] if full else []
    run("python", "-m", "tools.outside_checks", OUTSIDE_CHECKS, *options, env=build.simulator_environment())


@dataclass(frozen=True)
class Step:
    """An action, which is told whether the run is a full one, and the earlier steps whose products it uses."""

    action: Callable[[bool], None]
    needs: tuple[str, ...] = ()


BUILT = ("build", "kernels")
STEPS = {
    "format": Step(lambda _: style.check_format()),
    "python-lints": Step(lambda _: style.lint_python()),
    "layers": Step(lambda _: layers.check()),
    "headers": Step(lambda _: headers.check()),
    "simulator": Step(test_simulator),
    "rust-lints": Step(lambda full: style.lint_rust(debug_kernels=full)),
    "build": Step(lambda _: build.rust()),
    "api": Step(lambda _: api.check(), ("build",)),
    "kernels": Step(lambda _: build.simulator()),
    "rust": Step(test_rust, ("kernels",)),
    "c": Step(test_c_host, BUILT),
    "python": Step(test_python, BUILT),
    "java": Step(test_java, BUILT),
    "manual": Step(test_manual, BUILT),
    "spark": Step(test_spark, BUILT),
    "duckdb": Step(test_duckdb, BUILT),
    "fuzz": Step(test_fuzzers),
    "outside": Step(run_outside_checks, BUILT),
}
