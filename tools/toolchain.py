"""Installs the pinned tools, each on first use, into a cache that all checkouts share."""

import fcntl
import hashlib
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from tools.shell import ROOT, Failure, output, run

NVCC_VERSION = "12.9.86"
SECOND_NVCC_VERSION = "13.0.88"
GRADLE_VERSION = "9.3.1"
CBINDGEN_VERSION = "0.29.4"
PYSPARK_VERSION = "4.3.0"
PANDAS_VERSION = "2.3.3"
TPCGEN_VERSION = "4.0.0"
ZIGBUILD_VERSION = "0.24.1"
ZIG_VERSION = "0.15.2"
MAVEN_VERSION = "3.9.16"
OLDEST_JDK_VERSION = "11.0.30"
# Each further architecture makes the kernels slower to build.
DAILY_ARCHITECTURES = "sm_90,compute_90"
REQUIREMENTS = ROOT / "tools/requirements.txt"

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "plinth"


def activate() -> None:
    """Points this process's environment, and so every command that it starts, at the pinned tools."""
    os.environ["PATH"] = os.pathsep.join([str(python().parent), str(gradle().parent), os.environ["PATH"]])
    if "PLINTH_NVCC" not in os.environ:
        os.environ["PLINTH_NVCC"] = str(nvcc())
    os.environ.setdefault("PLINTH_ARCHITECTURES", DAILY_ARCHITECTURES)
    if "JAVA_HOME" not in os.environ:
        os.environ["JAVA_HOME"] = str(system_jdk())


def build_for_own_cards() -> None:
    """Has the kernels built for the cards of this machine, unless the user has named others or it has none."""
    if os.environ["PLINTH_ARCHITECTURES"] == DAILY_ARCHITECTURES and shutil.which("nvidia-smi"):
        capabilities = output("nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader").split()
        own = sorted({"sm_" + capability.replace(".", "") for capability in capabilities})
        if not set(own) <= set(DAILY_ARCHITECTURES.split(",")):
            os.environ["PLINTH_ARCHITECTURES"] = ",".join(own)


def python() -> Path:
    """The interpreter of a virtual environment that holds `requirements.txt`."""
    return virtual_environment(f"python-{digest_of()}", "--requirement", str(REQUIREMENTS)) / "bin/python"


def digest_of(*versions: str) -> str:
    """What names an environment that has `requirements.txt`, and these too."""
    return hashlib.sha256("".join([sys.version, *versions]).encode() + REQUIREMENTS.read_bytes()).hexdigest()[:12]


def nvcc() -> Path:
    return conda_package("cuda-nvcc-impl", NVCC_VERSION) / "bin/nvcc"


def second_nvcc() -> Path:
    """A later release, which shows that the kernels do not lean on one compiler."""
    return conda_package("cuda-nvcc-impl", SECOND_NVCC_VERSION) / "bin/nvcc"


def gradle() -> Path:
    # Its dependencies are a second JDK and that JDK's libraries.
    return conda_package("gradle", GRADLE_VERSION, "--alone") / "bin/gradle"


def cbindgen() -> Path:
    def install(prefix: Path) -> None:
        # Unoptimised, it compiles in a fraction of the time and still runs in a moment.
        run("cargo", "install", "--quiet", "--locked", "--debug", "--root", prefix, f"cbindgen@{CBINDGEN_VERSION}")

    return installed(f"cbindgen-{CBINDGEN_VERSION}", install) / "bin/cbindgen"


def pyspark() -> Path:
    """The interpreter of a virtual environment with PySpark, which is too large for `requirements.txt`."""
    pins = [f"pyspark[sql]=={PYSPARK_VERSION}", f"pandas=={PANDAS_VERSION}", f"--constraint={REQUIREMENTS}", "duckdb"]
    return virtual_environment(f"pyspark-{digest_of(PYSPARK_VERSION, PANDAS_VERSION)}", *pins) / "bin/python"


def tpcds_tables() -> Path:
    """A folder with the tables of TPC-DS at scale 0.1."""
    generator = virtual_environment(f"tpcgen-{TPCGEN_VERSION}", f"tpcgen-cli=={TPCGEN_VERSION}") / "bin/tpcgen-cli"
    make = ["tpcds", "parquet", "--scale-factor=0.1", "--output-dir"]
    return installed(f"tpcds-{TPCGEN_VERSION}", lambda folder: run(generator, *make, folder))


def zigbuild() -> Path:
    """cargo-zigbuild, which links against an older glibc than the machine's. It finds Zig by the Python beside it."""
    pins = [f"cargo-zigbuild=={ZIGBUILD_VERSION}", f"ziglang=={ZIG_VERSION}"]
    return virtual_environment(f"zigbuild-{ZIGBUILD_VERSION}-{ZIG_VERSION}", *pins) / "bin/cargo-zigbuild"


def zig_sources() -> Path:
    return next(zigbuild().parent.parent.glob("lib/*/site-packages/ziglang"))


def maven() -> Path:
    return conda_package("maven", MAVEN_VERSION, "--alone") / "bin/mvn"


def oldest_jdk() -> Path:
    """A prefix with the oldest Java that Plinth supports. Unlike a system's own, it runs on an old glibc."""
    return conda_package("openjdk", OLDEST_JDK_VERSION)


def glibc(version: str) -> Path:
    """The folder of its libraries and its loader."""
    return conda_package("sysroot_linux-64", version, "--alone") / "x86_64-conda-linux-gnu/sysroot/lib64"


def rust_sysroot() -> Path:
    return Path(output("rustc", "--print=sysroot").strip())


def system_jdk() -> Path:
    javac = shutil.which("javac")
    if javac is None:
        raise Failure("no JDK found: install JDK 17 or later, or set JAVA_HOME")
    return Path(javac).resolve().parent.parent


def virtual_environment(name: str, *requirements: str) -> Path:
    def install(prefix: Path) -> None:
        run(sys.executable, "-m", "venv", prefix)
        run(prefix / "bin/pip", "install", "--quiet", "--disable-pip-version-check", *requirements)

    return installed(name, install)


def conda_package(name: str, version: str, *options: str) -> Path:
    def install(prefix: Path) -> None:
        run(python(), "-m", "tools.install_conda", f"{name}=={version}", prefix, *options)

    return installed(f"{name}-{version}", install)


def installed(name: str, install: Callable[[Path], None]) -> Path:
    """A tool's directory in the cache. One process fills it while the others wait, and an interrupted one is redone."""
    prefix = CACHE / name
    complete = prefix / ".complete"
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not complete.exists():
            print(f"Installing {name} into {CACHE}", file=sys.stderr)
            shutil.rmtree(prefix, ignore_errors=True)
            install(prefix)
            complete.touch()
    return prefix
