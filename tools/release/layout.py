"""The names of what a release holds."""

import tomllib

from tools.shell import ROOT, TARGET

VERSION: str = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["version"]
PLATFORM = "linux-x86_64"
RUST_TARGET = "x86_64-unknown-linux-gnu"
PACKAGES = ["--package=plinth-cli", "--package=plinth-ffi"]
OLDEST_GLIBC = "2.28"
# The number changes only if the C ABI breaks.
SONAME = "libplinth.so.0"

# Apart from daily builds, so that neither makes the other start again.
WORK = TARGET / "dist"

DIST = ROOT / "dist"
COMMAND = DIST / "plinth"
COMMAND_ARCHIVE = DIST / f"plinth-{VERSION}-{PLATFORM}.tar.gz"
C_ARCHIVE = DIST / f"plinth-c-{VERSION}-{PLATFORM}.tar.gz"
JAR = DIST / f"plinth-{VERSION}.jar"
PLATFORM_JAR = DIST / f"plinth-{VERSION}-{PLATFORM}.jar"
SPARK_JAR = DIST / f"plinth-spark-{VERSION}.jar"
SPARK3_JAR = DIST / f"plinth-spark3-{VERSION}.jar"
REPOSITORY = DIST / "maven"
NOTICES = DIST / "notices"
