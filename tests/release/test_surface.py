from scripts.generate_reference import REFERENCE, reference
from tests.release.surface import SNAPSHOT, surface


def test_the_public_surface_is_its_snapshot():
    now, before = set(surface().splitlines()), set(SNAPSHOT.read_text(encoding="utf-8").splitlines())
    assert not before - now, "programs may rely on these"
    assert not now - before, "if these are meant to be kept for good, run `make docs`"


def test_the_reference_is_current():
    assert REFERENCE.read_text(encoding="utf-8") == reference(), "run `make docs`"
