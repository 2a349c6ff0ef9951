"""Glibc keeps what a large build has freed, and that would count against a container's limit for good."""

import ctypes
import platform


def release_freed_memory() -> None:
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
