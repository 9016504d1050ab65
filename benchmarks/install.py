"""How long a clean checkout takes to install, beside an earlier commit, in one run and with empty caches.

    python benchmarks/install.py SCRATCH 56c70f1

It needs 15 GB in the scratch folder.
"""

import argparse
import os
import shutil
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).parents[1]


def install_seconds(folder: Path, commit: str) -> float:
    subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, folder / "checkout"], check=True)
    subprocess.run(["git", "checkout", "--quiet", commit], cwd=folder / "checkout", check=True)
    caches = {"PIP_CACHE_DIR": str(folder / "pip"), "UV_CACHE_DIR": str(folder / "uv")}
    started = time.monotonic()
    for command in (["make", ".venv/installed"], [".venv/bin/dishlens", "--version"]):
        subprocess.run(command, cwd=folder / "checkout", env=os.environ | caches, check=True, capture_output=True)
    seconds = time.monotonic() - started
    shutil.rmtree(folder)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scratch", type=Path, help="a folder that does not exist yet")
    parser.add_argument("earlier", help="the commit to compare with")
    arguments = parser.parse_args()
    head = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=ROOT, text=True).strip()
    arguments.scratch.mkdir(parents=True)
    before, now = (install_seconds(arguments.scratch.resolve() / each, each) for each in (arguments.earlier, head))
    print(f"{arguments.earlier}: {before:.0f} s. This commit: {now:.0f} s, or {now / before:.0%} of that.")


if __name__ == "__main__":
    main()
