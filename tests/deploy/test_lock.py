import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]


def test_the_lock_file_has_a_fitting_version_of_each_dependency():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pins = [Requirement(line) for line in (ROOT / "requirements.lock").read_text().splitlines() if line[0] != "#"]
    for needed in map(Requirement, project["dependencies"] + project["optional-dependencies"]["tracing"]):
        versions = [next(iter(pin.specifier)).version for pin in pins if pin.name == canonicalize_name(needed.name)]
        assert versions and all(one in needed.specifier for one in versions), f"Run `make lock` for {needed}."
