"""python -m benchmarks.speed DATA OUT [SECTION ...]. The large knowledge bases are left in OUT."""

import sys
from pathlib import Path

from benchmarks.speed.admin_page import admin_page
from benchmarks.speed.approximation import approximation
from benchmarks.speed.scale import edits, many_kbs, million, scale

SECTIONS = {section.__name__: section for section in (scale, edits, many_kbs, million, approximation, admin_page)}

data, out = map(Path, sys.argv[1:3])
out.mkdir(parents=True, exist_ok=True)
for name in sys.argv[3:] or SECTIONS:
    SECTIONS[name](data, out)
