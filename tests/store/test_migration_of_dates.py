from tests.http.uploads import codes, entry, upload
from tests.store.test_migration import UPLOAD, history

__all__ = ["history"]


def test_dates_that_were_metadata_become_fields_that_the_file_owns(history, start):
    dated = {"metadata": {"Valid from": ["30.11.2020"], "valid_until": ["2020-12-31"]}}
    client = start(history((UPLOAD, {"code": dated, "unclear": {"metadata": {"valid_until": ["03/04/2020"]}}})))
    code = entry(client, "code", "empty")
    assert (code["valid_from"], code["valid_until"], code["private_metadata"]) == ("2020-11-30", "2020-12-31", {})
    findings = client.get("/kbs/empty/health").json()["findings"]
    assert {("expired", "code"), ("unread_date", "unclear")} <= {
        (one["kind"], one["entries"][0]["id"]) for one in findings
    }
    rows = "id,question,answer,valid_until\ncode,About code?,So.,\nunclear,About unclear?,So.,2020-04-03\n"
    assert "overwritten_edit" not in codes(upload(client, rows, kb="empty").json())
    assert entry(client, "code", "empty")["valid_until"] is None
    assert entry(client, "unclear", "empty")["private_metadata"] == {}
