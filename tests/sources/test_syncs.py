"""Stored sources, through HTTP."""

import threading
import time

import pytest
from tests.servers import wait_until
from tests.sources.test_zendesk import centre  # noqa: F401

from faqmatch.sources import Access

KB = "/kbs/default"
PAGES = ["hats", "shoes", "socks", "belts", "gloves", "scarves"]
SIGN_IN = "<title>Sign in</title><h1>Sign in</h1><form><input name=user><input type=password></form>"


@pytest.fixture
def open_service(start, site, tmp_path):
    def open_service(*database_url):
        client = start(*database_url, source_access=Access().allowing(site.url, str(tmp_path / "help")))
        client.app.state.service.sources.stop()  # The tests poll for it.
        client.put(KB, json={"verifier": None})
        return client

    return open_service


@pytest.fixture
def client(open_service, site):
    """It follows a site of six pages as the source "help"."""
    return follow(open_service(), site)


def follow(client, site):
    site.publish(*PAGES)
    assert client.put(f"{KB}/sources/help", json={"location": f"{site.url}/sitemap.xml"}).status_code == 201
    job = sync(client)
    assert job["report"]["added"] == len(PAGES)
    client.encoded_at_first = job["done"]
    return client


def ended(client, job):
    return wait_until(lambda: (now := client.get(f"{KB}/jobs/{job['id']}").json())["status"] != "running" and now)


def sync(client, body=None, **params):
    started = client.post(f"{KB}/sources/help/sync", params=params, json=body)
    assert started.status_code == 202, started.text
    return ended(client, started.json())


def source(client):
    return client.get(f"{KB}/sources/help").json()


def entries(client):
    return {one["questions"][0]: one for one in client.get(f"{KB}/export").json()["entries"]}


def revision(client):
    return client.get(KB).json()["revision"]


def later(monkeypatch, hours):
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + hours * 3600)


def test_a_sync_is_one_revision_and_none_if_nothing_changed(open_service, site, database_url):
    client = follow(open_service(database_url), site)
    first, site.statuses[:] = revision(client), []
    assert (sync(client)["report"]["unchanged"], revision(client), site.statuses.count(304)) == (6, first, 6)

    hats = entries(client)["On hats"]
    client.put(f"{KB}/entries/{hats['id']}", json={"questions": ["On hats", "Do you sell caps?"], "answer": "Edited."})
    site.publish(*PAGES[:-1], "ties")
    site.answers["/shoes"] = "<h1>On shoes</h1><p>We have stopped selling shoes."
    preview = sync(client, dry_run=True)
    assert preview["report"]["changed"] == 1 and revision(client) == first + 1
    assert 0 < preview["done"] < client.encoded_at_first / 2
    job = sync(client)
    assert [job["report"][name] for name in ("added", "changed", "removed", "revision")] == [1, 1, 1, first + 2]
    assert entries(client)["On hats"] == hats | {"questions": ["On hats", "Do you sell caps?"], "answer": "Edited."}
    assert client.get(f"{KB}/revisions").json()["revisions"][0]["kind"] == "sync"
    assert hats["url"] == f"{site.url}/hats"
    assert source(client)["last_success"] and (source(client)["entries"], source(client)["error"]) == (6, None)


@pytest.mark.parametrize(
    ("paths", "answer", "code"),
    [
        (["sitemap.xml"], (500, {}, ""), "source_unavailable"),
        (["sitemap.xml"], SIGN_IN, "source_unavailable"),
        (["hats"], (429, {"Retry-After": "7200"}, ""), "source_incomplete"),
        (PAGES, SIGN_IN, "no_entries"),
        (PAGES[1:], SIGN_IN, "source_incomplete"),
        (PAGES[1:], "<div id=app></div><script src=sign-in.js></script>", "source_incomplete"),
        (PAGES, (403, {}, ""), "source_incomplete"),
    ],
)
def test_a_fault_removes_nothing_and_is_shown(client, site, paths, answer, code):
    before = revision(client)
    site.answers |= {f"/{path}": answer for path in paths}
    sync(client)
    assert (revision(client), source(client)["error"]["code"]) == (before, code)
    site.publish(*PAGES)
    sync(client)
    assert (revision(client), source(client)["error"]) == (before, None)


def test_one_unreadable_page_keeps_its_entry_and_blocks_no_removal(client, site):
    site.publish(*PAGES[:-1])
    site.answers["/hats"] = SIGN_IN
    report = sync(client)["report"]
    assert (report["removed"], [one["code"] for one in report["warnings"]]) == (1, ["file_skipped"])
    assert "On hats" in entries(client)


def test_removing_over_a_third_waits_for_an_admin(client, site):
    site.publish(*PAGES[:3])
    assert sync(client)["error"]["code"] == source(client)["error"]["code"] == "too_many_removals"
    assert sync(client, allow_removals=2)["status"] == "failed" and len(entries(client)) == 6
    preview = sync(client, dry_run=True)["report"]
    assert sync(client, allow_removals=preview["removed"], base_revision=preview["revision"])["report"]["removed"] == 3
    assert source(client)["error"] is None
    site.publish(*PAGES[:2])
    assert sync(client)["report"]["removed"] == 1


def test_a_sync_after_a_rollback_imports_again(client):
    client.post(f"{KB}/rollback", json={"revision": 1})
    assert sync(client)["report"]["added"] == 6


def test_an_incomplete_listing_of_a_new_address_removes_nothing(client, site):
    site.answers |= {"/other.xml": site.sitemap(f"/{name}" for name in PAGES), "/hats": (500, {}, "")}
    client.put(f"{KB}/sources/help", json={"location": f"{site.url}/other.xml"})
    assert [sync(client)["report"]["removed"] for _ in range(2)] == [0, 0]


def test_a_source_is_previewed_before_anything_is_stored(start, tmp_path):
    (folder := tmp_path / "help").mkdir()
    (folder / "hats.md").write_text("# Hats\n\nWe sell hats.")
    client, body = start(source_access=Access().allowing(str(folder))), {"location": str(folder), "every_minutes": 0}
    assert sync(client, body, dry_run=True)["report"]["added"] == 1 and client.get(KB).status_code == 404
    assert sync(client, body, base_revision=0)["report"]["revision"] == 1
    assert (source(client)["location"], source(client)["next_sync"]) == (str(folder), None)


def test_an_article_that_becomes_a_draft_is_no_longer_served(open_service, centre):  # noqa: F811
    client = open_service()
    sync(client, {"location": f"{centre.url}/hc/en-us"})
    centre.articles[0]["draft"] = True
    centre.articles[1]["title"] = "Something else"
    assert sync(client)["report"]["changed"] == 2
    assert (entries(client)["Topic 1"]["enabled"], entries(client)["Something else"]["id"]) == (False, "2")


def test_what_is_not_allowed_is_refused(client, start_site, tmp_path):
    def put(name, location):
        return client.put(f"{KB}/sources/{name}", json={"location": location}).json().get("code")

    assert put("files", str(tmp_path)) == "source_not_allowed"
    assert put("default", str(tmp_path / "help")) == put("other", "http://me:secret@127.0.0.1/") == "invalid_input"
    assert client.post(f"{KB}/sources/other/sync").json()["code"] == "unknown_source"
    private = start_site()
    assert sync(client, {"location": private.url})["error"]["code"] == "source_not_allowed" and not private.requests
    assert source(client)["error"] is None


def test_deleting_a_source_takes_only_its_own_entries(client, site):
    client.post(f"{KB}/entries", json={"questions": ["When are you open?"], "answer": "Always."})
    settings, before = {"location": source(client)["location"]}, revision(client)
    assert client.delete(f"{KB}/sources/help", params={"keep_entries": True}).json() == {"revision": before}
    assert (source(client)["location"], source(client)["entries"]) == (None, 6)
    assert sync(client, settings)["report"]["unchanged"] == 6
    client.delete(f"{KB}/sources/help")
    assert list(entries(client)) == ["When are you open?"] and source(client)["code"] == "unknown_source"
    assert sync(client, settings)["report"]["added"] == 6


def test_one_replica_syncs_at_a_time(open_service, site, database_url, monkeypatch):
    first, second = follow(open_service(database_url), site), open_service(database_url)
    schedules = [one.app.state.service.sources for one in (first, second)]
    assert [one.poll() for one in schedules] == [None, None]
    sitemap, may_answer = site.answers["/sitemap.xml"], threading.Event()
    site.answers["/sitemap.xml"] = lambda _: may_answer.wait(60) and sitemap
    site.requests.clear()
    later(monkeypatch, 1.1)
    scheduled, other = (one.poll() for one in schedules)
    wait_until(lambda: "/sitemap.xml" in site.paths)
    waiting = second.post(f"{KB}/sources/help/sync").json()
    time.sleep(0.5)
    assert (other, source(second)["job"], site.paths.count("/sitemap.xml")) == (None, scheduled.id, 1)
    may_answer.set()
    assert [ended(second, job)["status"] for job in (dict(scheduled), waiting)] == ["done", "done"]
    assert [one.poll() for one in schedules] == [None, None]


def test_a_source_that_is_deleted_during_its_sync_stays_deleted(client, site):
    may_answer = threading.Event()
    site.answers["/hats"] = lambda _: may_answer.wait(60) and "<h1>On hats</h1><p>New."
    job = client.post(f"{KB}/sources/help/sync").json()
    wait_until(lambda: source(client)["job"])
    client.delete(f"{KB}/sources/help")
    may_answer.set()
    assert ended(client, job)["error"]["code"] == "source_changed" and not entries(client)


def test_the_schedule_honours_retry_after_and_a_metric_shows_a_stale_source(client, site, monkeypatch):
    schedule, metric = client.app.state.service.sources, 'faqmatch_source_stale{kb="default",source="help"}'
    site.answers["/sitemap.xml"] = (429, {"Retry-After": str(4 * 3600)}, "")
    sync(client)
    assert schedule.poll() is None and f"{metric} 0.0" in client.get("/metrics").text
    later(monkeypatch, 3.5)
    assert schedule.poll() is None and f"{metric} 1.0" in client.get("/metrics").text and source(client)["stale"]
    site.publish(*PAGES)
    later(monkeypatch, 1)
    assert ended(client, dict(schedule.poll()))["status"] == "done" and not source(client)["stale"]
