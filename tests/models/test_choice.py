"""Which models a key may give a knowledge base, by every route that changes settings."""

import pytest
from tests.servers import FIXTURES, wait_until

from faqmatch import Matcher
from faqmatch.errors import InvalidInputError
from faqmatch_index.hub import locate

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


@pytest.fixture
def tenant(start):
    """The full admin's client, and the headers of an admin of its one knowledge base."""
    client = start()
    client.put("/kbs/shop", json={"encoder": MINILM, "verifier": None})
    key = client.post("/keys", json={"name": "shop", "role": "admin", "kb": "shop"}).json()["key"]
    return client, {"Authorization": f"Bearer {key}"}


def test_a_key_for_one_kb_cannot_name_a_folder_or_start_a_download(tenant, monkeypatch):
    client, scoped = tenant
    folder = str(locate(MINILM, "encoder"))
    monkeypatch.setattr("faqmatch.models.library.locate", lambda name, kind: pytest.fail(f"{name} was opened"))
    for name in folder, "/no/such/folder", "someone/large-model", f"{MINILM}+{folder}":
        for method in "PUT", "PATCH":
            for setting in "encoder", "cross_encoder":
                assert client.request(method, "/kbs/shop", json={setting: name}, headers=scoped).status_code == 403
        for dry_run in True, False:
            job = {"settings": {"encoder": name}, "dry_run": dry_run}
            assert client.post("/kbs/shop/settings-jobs", json=job, headers=scoped).status_code == 403
    assert client.get("/kbs/shop").json()["revision"] == 1


def test_the_full_admin_can_name_a_folder_in_a_job(tenant):
    client, _ = tenant
    folder = str(locate(MINILM, "encoder"))
    client.post("/kbs/shop/settings-jobs", json={"settings": {"encoder": folder}})
    wait_until(lambda: client.get("/kbs/shop").json()["settings"]["encoder"] == folder)


def test_it_keeps_a_model_that_the_full_admin_chose_but_cannot_return_to_it(tenant):
    client, scoped = tenant
    folder = str(locate(MINILM, "encoder"))
    assert client.patch("/kbs/shop", json={"encoder": folder}).json()["revision"] == 2
    assert client.put("/kbs/shop", json={"encoder": folder, "threshold": 0.5}, headers=scoped).json()["revision"] == 3
    assert client.patch("/kbs/shop", json={"encoder": MINILM}, headers=scoped).json()["revision"] == 4
    assert client.post("/kbs/shop/rollback", json={"revision": 2}, headers=scoped).status_code == 403
    assert client.post("/kbs/shop/undo", json={"revision": 4}, headers=scoped).status_code == 403
    assert client.post("/kbs/shop/undo", json={"revision": 4}).status_code == 200
    assert client.post("/kbs/shop/rollback", json={"revision": 1}, headers=scoped).status_code == 200
    assert client.post("/kbs/shop/rollback", json={"revision": 2}).status_code == 200


def test_the_library_refuses_the_llm_where_no_endpoint_is_configured():
    with pytest.raises(InvalidInputError, match="FAQMATCH_LLM_URL"):
        Matcher.from_file(FIXTURES / "bank.csv", verifier="llm")


def test_the_llm_is_refused_where_no_endpoint_is_configured(tenant):
    client, _ = tenant
    client.post("/kbs/shop/entries", json={"id": "a", "questions": ["I lost my card"], "answer": "Freeze it."})
    refusals = (
        client.patch("/kbs/shop", json={"verifier": "llm"}),
        client.post("/kbs/shop/entries/a/suggested-questions"),
    )
    assert [(one.status_code, one.json()["code"]) for one in refusals] == [
        (422, "llm_not_configured"),
        (409, "llm_not_configured"),
    ]
