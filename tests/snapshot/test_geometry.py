import numpy as np
import pytest

from faqmatch import Entry
from faqmatch.kb_settings import KbSettings
from faqmatch.service.matcher import snapshot_of

QUESTIONS = {
    "a": ("Where can I park?",),
    "b": ("I have lost my card", "My card was stolen", "Somebody took my wallet"),
    "c": ("Do you sell gold?",),
    "d": ("When do you open?", "What are your hours?"),
}


@pytest.mark.parametrize("slots", [[3, 0, 1, 2], [2, 0], [3, 1]], ids=["mixed", "one phrasing", "several"])
def test_every_entry_has_a_centroid_but_only_those_of_several_phrasings_are_stored(slots):
    snapshot = snapshot_of([Entry(name, questions, name) for name, questions in QUESTIONS.items()], KbSettings())
    lengths = snapshot.statistics.metric.lengths
    phrasings = [snapshot.vectors(np.array(snapshot.rows_at(slot))) for slot in slots]
    sums = np.array([(vectors / lengths(vectors)[:, None]).sum(axis=0) for vectors in phrasings])
    np.testing.assert_allclose(snapshot.centroids(np.array(slots)), sums / lengths(sums)[:, None], rtol=1e-3, atol=1e-6)
    assert len(snapshot.base.segment.geometry.centroids) == 2
