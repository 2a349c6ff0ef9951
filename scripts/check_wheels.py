"""Checks that every package of the lock file has a wheel for each Python and system that pyproject.toml claims."""

import re
import subprocess
import sys
import tomllib
from itertools import product
from pathlib import Path

ROOT = Path(__file__).parents[1]
PLATFORMS = {
    "Operating System :: POSIX :: Linux": ["x86_64-manylinux_2_28", "aarch64-manylinux_2_28"],
    "Operating System :: MacOS": ["aarch64-apple-darwin"],
}


def has_wheels(python: str, platform: str) -> bool:
    """If one is missing, uv names it."""
    target = ["--python-version", python, "--python-platform", platform]
    command = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", "--only-binary", ":all:", *target]
    return subprocess.run([*command, ROOT / "requirements.lock"], stdout=subprocess.DEVNULL).returncode == 0


def main() -> None:
    claims = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["classifiers"]
    pythons = re.findall(r"Python :: (3\.\d+)", "\n".join(claims))
    platforms = [platform for claim in claims if claim.startswith("Operating") for platform in PLATFORMS[claim]]
    lacking = [f"Python {one} on {where}" for one, where in product(pythons, platforms) if not has_wheels(one, where)]
    if lacking:
        sys.exit(f"A wheel is missing for {', '.join(lacking)}.")


if __name__ == "__main__":
    main()
