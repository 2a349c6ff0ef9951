"""How many threads are worth running."""

import math
import os
from pathlib import Path

# These files hold the quota and its period, under version 2 and version 1 of cgroups.
_QUOTA_FILES = ("cpu.max", "cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")


def usable_cpus(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """The container's CPU limit, rounded up, or else the cores that this process may use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    match [word for name in _QUOTA_FILES if (cgroup / name).exists() for word in (cgroup / name).read_text().split()]:
        case [quota, period] if quota.isdecimal():
            return min(cores, math.ceil(int(quota) / int(period)))
    return cores
