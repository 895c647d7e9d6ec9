"""Builds the fuzz targets of `tests/fuzz`, and runs them on a simulator whose kernels report their branches."""

import os
from pathlib import Path

from tools import build
from tools.shell import ROOT, TARGET, Failure, output, run

PROGRAM = build.RELEASE / "plinth-fuzz"
WORK = TARGET / "fuzz"

# The simulator never reuses an address, so a long run is made of several processes.
ROUND_SECONDS = 600
OPTIONS = ["-max_len=8192", "-timeout=60", "-rss_limit_mb=2048", "-entropic_scale_per_exec_time=1"]


def fuzz(target: str | None, seconds: int, replay: Path | None = None) -> None:
    """Fuzzes one target, or each in turn, until its time is up or there is a finding."""
    compile_all()
    known = output(PROGRAM).split()
    if target not in known and (target or replay):
        raise Failure(f"name one of the targets {', '.join(known)}")
    for name in [target] if target else known:
        if replay:
            run(PROGRAM, *OPTIONS, replay.resolve(), env=environment(name))
        else:
            explore(name, seconds)


def compile_all() -> None:
    program = ["--bin=plinth-fuzz", "--features=libfuzzer-sys/link_libfuzzer"]
    wrapper = {"RUSTC_WORKSPACE_WRAPPER": str(ROOT / "tests/fuzz/rustc.sh")}
    run("cargo", "build", "--release", "--workspace", *program, env=wrapper)
    build.simulator("traced")


def explore(target: str, seconds: int) -> None:
    """The corpus is kept, so each run goes on from the last. A finding's input is left beside it."""
    corpus = WORK / target / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    for spent in range(0, seconds, ROUND_SECONDS):
        print(f"-- {target}", flush=True)
        limit = f"-max_total_time={min(seconds - spent, ROUND_SECONDS)}"
        reports = ["-print_final_stats=1", "-print_funcs=0", f"-artifact_prefix={corpus.parent}{os.sep}"]
        run(PROGRAM, *OPTIONS, limit, *reports, corpus, env=environment(target) | {"PLINTH_FUZZ_SEEDS": str(corpus)})


def environment(target: str) -> dict[str, str]:
    return {
        "PLINTH_FUZZ_TARGET": target,
        "LD_LIBRARY_PATH": str(build.SIMULATOR / "traced"),
        "PLINTH_SIM_STRICT": "1",
        "RAYON_NUM_THREADS": "1",  # so that an input takes much the same branches each time
    }
