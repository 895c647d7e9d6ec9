"""Runs the release on the oldest and newest systems that it promises, and on some that are too old."""

from pathlib import Path

from tools import build, toolchain
from tools.release import consumers, layout
from tools.shell import output, require

CARDS = [70, 75, 80, 86, 89, 90, 100, 103, 120, 121]
FUTURE_CARD = 130
TOO_OLD_GLIBC = "2.17"


def check_cards(folder: Path) -> None:
    """The simulator claims to be each card and driver in turn."""
    cases = [
        *((card, 12_000, "| usable") for card in CARDS),
        (FUTURE_CARD, 12_090, "| usable"),
        (FUTURE_CARD, 12_080, "needs CUDA 12.9"),
        (61, 12_090, "needs sm_70 or later"),
        (90, 11_080, "CUDA 12.0 (driver 525) is needed"),
    ]
    for card, driver, expected in cases:
        claims = {"PLINTH_SIM_ARCHITECTURE": str(card), "PLINTH_SIM_DRIVER_VERSION": str(driver)}
        listed = output(layout.COMMAND, "devices", cwd=folder, env=build.simulator_environment() | claims)
        [line] = [line for line in listed.splitlines() if "cuda:0" in line]
        require(expected in line, f"for sm_{card} and driver {driver}, the command said {line}")


def check_glibc(folder: Path) -> None:
    jars = f"{layout.JAR}:{layout.PLATFORM_JAR}"
    sources = [consumers.write_readme_example(folder), consumers.PROJECTS / "Repeat.java"]
    output("javac", "--release", "11", "-cp", jars, "-d", folder, *sources)
    jdk = toolchain.oldest_jdk()
    java: list[str | Path] = [jdk / "lib/jvm/bin/java", "-cp", f"{jars}:{folder}"]

    def run_on(glibc: str, *command: str | Path) -> str:
        libraries = toolchain.glibc(glibc)
        loader = [libraries / "ld-linux-x86-64.so.2", "--inhibit-cache", "--library-path", f"{libraries}:{jdk / 'lib'}"]
        return output(*map(str, loader), *command, cwd=folder)

    consumers.expect_sum(run_on(layout.OLDEST_GLIBC, layout.COMMAND, "stats", consumers.ORDERS))
    consumers.expect_sum(run_on(layout.OLDEST_GLIBC, *java, "Example", consumers.ORDERS))
    for glibc, expected in ((layout.OLDEST_GLIBC, "works"), (TOO_OLD_GLIBC, "version `GLIBC_2.")):
        mapped, *outcomes = run_on(glibc, *java, "Repeat", consumers.ORDERS).splitlines()
        require(Path(mapped).is_relative_to(toolchain.CACHE) and glibc in mapped, f"the JVM ran on {mapped}")
        is_right = all(expected in outcome and "NoClassDefFoundError" not in outcome for outcome in outcomes)
        require(bool(outcomes) and is_right, f"on glibc {glibc}, calls gave {outcomes}")
