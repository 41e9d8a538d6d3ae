"""Installs programs from conda-forge into a folder, with no conda: conda_tools.py FOLDER PACKAGE..."""

import asyncio
import sys
from pathlib import Path

import rattler


async def install(folder: str, *packages: str) -> None:
    records = await rattler.solve(["conda-forge"], packages, virtual_packages=rattler.VirtualPackage.detect())
    prefix = Path(folder).resolve()  # It is written into the programs, which run in other folders.
    await rattler.install(records, prefix, execute_link_scripts=False, show_progress=False)


asyncio.run(install(*sys.argv[1:]))
