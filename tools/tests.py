"""The steps of `./dev test`, quickest first. The first to fail ends the run."""

from pathlib import Path

from tools import api, build, fuzz, headers, style, toolchain
from tools.release.layout import SPARK_JAR
from tools.shell import ROOT, TARGET, run, step

OUTSIDE_CHECKS = ROOT.parent / "shared/check"
OUTSIDE_CASES = ROOT.parent / "shared/cases"
CASES = {"PLINTH_TEST_CASES": str(OUTSIDE_CASES)} if OUTSIDE_CASES.exists() else {}


def run_all(full: bool) -> None:
    step("formatting", style.check_format)
    step("Python lints", style.lint_python)
    step("generated headers", headers.check)
    step("simulator", test_simulator)
    step("Rust lints", lambda: style.lint_rust(debug_kernels=full))
    step("Rust build", build.rust)
    step("public surface", api.check)
    step("simulated kernels", build.simulator)
    step("Rust tests", lambda: test_rust(full))
    step("C host", lambda: test_c_host(full))
    step("Python tests", test_python)
    step("Java", lambda: test_java(full))
    step("manual", test_manual)
    step("Spark", lambda: test_spark(full))
    step("DuckDB", test_duckdb)
    if full:
        step("fuzzing", lambda: fuzz.fuzz(target=None, seconds=10))
    if OUTSIDE_CHECKS.exists():
        step("outside checks", lambda: run_outside_checks(full))


def test_simulator() -> None:
    build.simulator("selftest")
    run(build.SIMULATOR / "selftest")


def test_rust(full: bool) -> None:
    test = ["cargo", "test", "--release", "--workspace"]
    run(*test, env=build.simulator_environment() | CASES)
    if full:  # the simulator would take many minutes over these
        run(*test, "--test=codecs", "--", "cpu::huge_chunk", env={"PLINTH_TEST_FULL": "1"})
        large = {"PLINTH_TEST_FULL": "1", "PLINTH_TEST_LARGE": "cpu"} | CASES
        run(*test, "--test=library", "--", "--test-threads=1", "large::", "2_gib", "property::", env=large)
        run(*test, "--test=driver_faults", env=build.simulator_environment() | {"PLINTH_TEST_FULL": "1"})
        strict = {"PLINTH_SIM_STRICT": "1", "PLINTH_TEST_CHECKING": "1"}
        run(*test, "--test=codecs", "--test=library", env=build.simulator_environment() | strict)


def test_c_host(full: bool) -> None:
    host = compile_c("c-host", "tests/c/*.c")
    run(host, "cpu", *(["--large"] if full else []))
    run(host, "cuda", env=build.simulator_environment())
    run(host, "cuda", "--lose-device", env=build.simulator_environment())


def test_python() -> None:
    run(
        "python",
        "-B",
        "-m",
        "unittest",
        "discover",
        "--start-directory=tests/python",
        env=build.simulator_environment(),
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


def test_manual() -> None:
    run("gradle", "--quiet", ":plinth:testKit")
    run("python", "-m", "tools.manual")


def test_spark(full: bool) -> None:
    slow = {"PLINTH_TEST_FULL": "1"} if full else {}
    run("gradle", "--console=plain", ":plinth-spark:check", env=build.simulator_environment() | slow)
    if full:
        plugin = ROOT / "java/plinth-spark"
        jar = plugin / "build/libs" / SPARK_JAR.name
        run(toolchain.pyspark(), plugin / "src/test/python/pyspark_job.py", jar, env={"SPARK_LOCAL_IP": "127.0.0.1"})


def test_duckdb() -> None:
    script = "tests/python/duckdb_reads.py"
    for device in ("cpu", "cuda"):
        run("python", script, build.RELEASE / "plinth", device, env=build.simulator_environment())


def run_outside_checks(full: bool) -> None:
    options = ["--full"] if full else []
    run("python", "-m", "tools.outside_checks", OUTSIDE_CHECKS, *options, env=build.simulator_environment())
