"""Installs one conda-forge package. It runs in the tools' virtual environment, which has py-rattler."""

import argparse
import asyncio
import os
from pathlib import Path

from rattler import MatchSpec, VirtualPackage, install, solve


async def install_package(spec: str, prefix: Path, alone: bool) -> None:
    records = await solve(["conda-forge"], [spec], virtual_packages=VirtualPackage.detect())
    if alone:
        records = [record for record in records if MatchSpec(spec).matches(record)]
    await install(records, prefix, show_progress=False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spec")
    parser.add_argument("prefix", type=Path)
    parser.add_argument("--alone", action="store_true", help="leave out its dependencies")
    args = parser.parse_args()
    asyncio.run(install_package(args.spec, args.prefix, args.alone))
    # The rattler thread that delivered the result may still be in Python, and crashes an interpreter that shuts down
    # around it. There is no call to join that thread, and nothing is left to flush.
    os._exit(0)
