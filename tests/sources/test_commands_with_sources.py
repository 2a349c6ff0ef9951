"""Whoever types a folder or an address is the operator, so nothing needs to be allowed."""

import asyncio
import json
from contextlib import closing

import pytest
from click.testing import CliRunner
from tests.servers import ADMIN_KEY, Faqmatch

from faqmatch import Matcher
from faqmatch.service.service import Service, ServiceSettings
from faqmatch.sources import Access
from faqmatch.store.database import sqlite_url
from faqmatch_api.cli import main, starting


def run(*arguments, **variables):
    return CliRunner().invoke(main, list(map(str, arguments)), env=variables, catch_exceptions=False)


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "help").mkdir()
    for name in ("hats", "shoes"):
        (folder / f"{name}.md").write_text(f"# On {name}\n\nAll about {name}.")
    return folder


def test_check_ask_and_the_matcher_take_a_folder_or_an_address(folder, site):
    site.publish("hats", "shoes", "socks")
    del site.answers["/socks"]
    for place in (folder, f"{site.url}/sitemap.xml"):
        assert "Entries: 2." in run("check", place).stdout
        asked = run("ask", place, "On hats", "--verifier", "none")
        assert asked.stdout.startswith("All about hats.")
    assert "/socks" in asked.stderr

    async def in_a_notebook():
        return Matcher.from_file(f"{site.url}/hats", verifier=None).match("On hats")

    assert asyncio.run(in_a_notebook()).match.url == f"{site.url}/hats"


def test_evaluate_and_calibrate_take_a_folder(folder, tmp_path):
    queries, report = tmp_path / "queries.csv", tmp_path / "report.html"
    queries.write_text("query,id\n" + "On hats,on-hats\nOn shoes,on-shoes\n" * 10)
    assert run("evaluate", folder, queries, "--min-right", 1, "--report", report).exit_code == 0
    assert "help on queries.csv" in report.read_text()
    assert json.loads(run("calibrate", queries, "--file", folder, "--max-wrong", 0.2, "--json").stdout)["queries"] == 20


def test_the_start_counts_texts_only_while_it_encodes_them(folder, tmp_path):
    counts, access = [], Access().allowing(str(folder))
    with closing(Service(ServiceSettings(sqlite_url(tmp_path / "faq.db"), ADMIN_KEY, source_access=access))) as service:
        starting._merge(service, starting.Seed(str(folder), {}, {}, False), lambda *count: counts.append(count))
        assert len(service.kbs.latest("default").entries) == 2
    assert (0, 0) not in counts


def test_serve_follows_an_address_and_import_reads_one_once(folder, site, start_site):
    site.publish("belts", "ties")
    with Faqmatch(f"{site.url}/sitemap.xml", "--verifier", "none") as server:
        (source,) = server.client.get("/kbs/default/sources").json()["sources"]
        assert (source["name"], source["entries"], source["every_minutes"]) == ("127.0.0.1", 2, 60)

        def imported(place):
            options = "--source", "more", "--mode", "replace", "--json"
            report = json.loads(
                run("import", place, *options, FAQMATCH_URL=server.url, FAQMATCH_ADMIN_KEY=ADMIN_KEY).stdout
            )
            return report["added"], report["removed"]

        assert imported(folder) == (2, 0)
        (other := start_site()).publish("hats", "shoes", "socks")
        other.answers["/shoes"] = (500, {}, "")
        assert imported(f"{other.url}/sitemap.xml") == (1, 0)

        server.stop()
        site.answers.clear()
        server.start()
        assert server.client.post("/match", json={"query": "On ties"}).json()["match"]["answer"] == "All about ties."
