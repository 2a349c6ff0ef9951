import os
import subprocess
import sys

import numpy as np
import pytest
from tests.servers import FAQMATCH, FIXTURES

from faqmatch.kb_settings import ENGLISH_ENCODER
from faqmatch_index import neighbours
from faqmatch_index.cpus import usable_cpus
from faqmatch_index.hub import locate
from faqmatch_index.model_folder import ModelError
from faqmatch_index.models import CrossEncoder, Encoder
from faqmatch_index.neighbours import VectorIndex


@pytest.fixture(scope="module")
def vectors():
    random = np.random.default_rng(0)
    points = random.normal(size=(200, 32)).repeat(20, axis=0) + 0.4 * random.normal(size=(4_000, 32))
    return (points / np.linalg.norm(points, axis=1, keepdims=True)).astype(np.float16)


@pytest.mark.parametrize("exact_limit", [10_000, 100])
@pytest.mark.parametrize("allowed_share", [1, 0.5, 0.01])
def test_neighbours_are_those_of_a_plain_sort_under_any_filter(vectors, monkeypatch, exact_limit, allowed_share):
    monkeypatch.setattr(neighbours, "EXACT_LIMIT", exact_limit)
    index = VectorIndex.of(vectors)
    allowed = np.random.default_rng(1).random(len(vectors)) < allowed_share
    found = 0
    for query in vectors[::100].astype(np.float32):
        true = [row for row in np.argsort(-(vectors @ query)) if allowed[row]][:10]
        _, rows = index.nearest(query, 10, None if allowed_share == 1 else allowed)
        assert allowed[rows].all()
        found += len(set(true) & set(rows))
    assert np.array_equal(index.take(np.array([7, 3_999])), vectors[[7, 3_999]])
    assert found == 400 if exact_limit > len(vectors) else found > 380


@pytest.mark.parametrize("exact_limit", [10_000, 100])
@pytest.mark.parametrize("count", [3, 200])
def test_many_queries_at_once_find_what_each_finds_alone(vectors, monkeypatch, exact_limit, count):
    monkeypatch.setattr(neighbours, "EXACT_LIMIT", exact_limit)
    index, queries = VectorIndex.of(vectors), vectors[:count].astype(np.float32)
    assert np.allclose(index.nearest_to_each(queries, 5)[0], [index.nearest(one, 5)[0] for one in queries], atol=1e-5)


def test_an_empty_index_finds_nothing(vectors):
    assert len(VectorIndex.of(vectors[:0]).nearest(vectors[0].astype(np.float32), 5)[1]) == 0


def test_a_vector_does_not_depend_on_its_batch():
    encoder, texts = Encoder(locate(ENGLISH_ENCODER, "encoder")), ["short", "a much longer text " * 100] * 20
    assert np.array_equal(encoder.encode_many(texts, threads=2), np.float16([encoder.encode(text) for text in texts]))


def test_a_model_of_the_wrong_kind_is_refused():
    with pytest.raises(ModelError, match="not 'cross-encoder'"):
        CrossEncoder(locate(ENGLISH_ENCODER, "encoder"))


@pytest.mark.parametrize(
    ("files", "most"),
    [
        ({"cpu.max": "50000 100000"}, 1),
        ({"cpu.max": "150000 100000"}, 2),
        ({"cpu.max": "max 100000"}, 10_000),
        ({"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, 1),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 10_000),
    ],
)
def test_threads_follow_the_containers_cpu_limit(tmp_path, files, most):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert usable_cpus(tmp_path) == min(most, usable_cpus(tmp_path / "none"))


def test_a_forked_child_reads_a_pair_alike_and_exits(make_checkpoint):
    program = f"""
import os, sys
from faqmatch_index.hub import locate
from faqmatch_index.models import CrossEncoder

CrossEncoder.threads = 2
model = CrossEncoder(locate({str(make_checkpoint(labels=["no", "yes"]))!r}, "cross-encoder"))
before = model.logit("my card", "lost card")
if not os.fork():
    sys.exit(abs(model.logit("my card", "lost card") - before) > 1e-5)
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert subprocess.run([sys.executable, "-c", program], timeout=60).returncode == 0


def test_a_model_that_cannot_be_downloaded_says_how_to_work_offline(tmp_path):
    variables = {"HF_HUB_OFFLINE": "1", "FAQMATCH_MODEL_DIR": str(tmp_path), "HF_HUB_CACHE": str(tmp_path)}
    command = [*FAQMATCH, "ask", FIXTURES / "bank.csv", "hello"]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1) and "To work offline" in done.stderr
