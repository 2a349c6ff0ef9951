import pytest
from tests.faults.traffic import entry, repeating, replace_all, stored
from tests.servers import wait_until

from faqmatch.errors import UnavailableError
from faqmatch.kb import follower
from faqmatch.kb import state as live
from faqmatch.kb.knowledge_bases import KnowledgeBases
from faqmatch_api.http import matches

IDS = [str(number) for number in range(12)]


@pytest.mark.parametrize("is_large", [False, True])
def test_every_response_is_of_one_revision_and_none_is_older_than_an_acknowledged_write(
    start, database_url, monkeypatch, is_large
):
    monkeypatch.setattr(matches, "_QUERIES_A_TURN", 1)
    monkeypatch.setattr("faqmatch_api.http.revisions.REVISION_WAIT_SECONDS", 60)  # The machine may be busy.
    if is_large:
        monkeypatch.setattr(live, "REBUILT_UP_TO", 5)
        monkeypatch.setattr(live, "_LARGEST_DELTA", 60)
    writer, other = start(database_url), start(database_url)
    replace_all(writer, "default", dict.fromkeys(IDS, "first"))
    contents, seen = {1: dict.fromkeys(IDS, "first")}, []

    def read(client):
        acknowledged = len(contents)
        asked = {"queries": ["What is product 3?"] * 2, "top_k": 50}
        waiting = {"min_revision": acknowledged} if client is other else {}
        results = client.post("/match/batch", json=asked | waiting).raise_for_status().json()["results"]
        (revision,) = {result["revision"] for result in results}
        assert revision >= acknowledged
        seen.extend((revision, {one["id"]: one["answer"] for one in result["candidates"]}) for result in results)

    def acknowledge(response, content):
        contents[response.json()["revision"]] = content
        reads = len(seen)
        wait_until(lambda: len(seen) > reads)

    with repeating(lambda: read(writer), lambda: read(other)):
        for turn in map(str, range(3)):
            answers = dict.fromkeys(IDS, turn)
            acknowledge(replace_all(writer, "default", answers), answers)
            acknowledge(writer.put("/kbs/default/entries/3", json=entry("3", "own")), answers | {"3": "own"})
            acknowledge(writer.delete("/kbs/default/entries/3"), {one: turn for one in IDS if one != "3"})
    assert len({revision for revision, _ in seen}) > 5
    for revision, candidates in seen:
        assert candidates and candidates.items() <= contents[revision].items()
        assert ("3" in candidates) == ("3" in contents[revision])


def test_a_replica_says_why_it_is_behind_and_catches_up(start, monkeypatch, caplog):
    writer, other = start(), start()
    writer.put("/kbs/default")
    other.get("/kbs/default/entries").raise_for_status()  # A replica follows only the KBs that it has loaded.
    kbs = other.app.state.service.kbs
    failures = {"behind": [RuntimeError("A poll failed.")], "latest": [UnavailableError("No room.", "Make some.")]}

    def failing_once(name):
        def call(*arguments):
            if failures[name]:
                raise failures[name].pop()
            return getattr(KnowledgeBases, name)(kbs, *arguments)

        return call

    monkeypatch.setattr(follower, "_RETRY_SECONDS", 0.1)
    for name in failures:
        monkeypatch.setattr(kbs, name, failing_once(name))
    writer.put("/kbs/default/entries/a", json=entry("a", "A."))
    wait_until(lambda: kbs.version("default")[1] == 2)
    assert "A poll failed." in caplog.text and "No room." in caplog.text


def test_a_write_that_was_committed_is_never_reported_as_unwritten(start, monkeypatch):
    writer, other = start(), start()
    writer.put("/kbs/default")
    kbs = writer.app.state.service.kbs

    def no_room(*_):
        raise UnavailableError("The database's disk is full.", "Nothing was written.", code="disk_full")

    def overtaken_and_then_full(*arguments, **options):
        previewed = KnowledgeBases.preview(kbs, *arguments, **options)
        other.put("/kbs/default/entries/b", json=entry("b", "B."))
        monkeypatch.setattr(kbs, "latest", no_room)
        return previewed

    monkeypatch.setattr(kbs, "preview", overtaken_and_then_full)
    problem = writer.put("/kbs/default/entries/a", json=entry("a", "A.")).json()
    assert stored(other, "default") == (3, {"a": "A.", "b": "B."})
    assert problem["code"] == "written_not_served" and "revision 3" in problem["cause"]
    assert "Nothing was written" not in problem["detail"]
