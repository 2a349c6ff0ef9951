"""The checks that stop a bad change in CI, and an export that a terminal can show."""

import json
import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import pytest
from tests.cli.test_commands import run
from tests.servers import ADMIN_KEY, EXAMPLES, FAQMATCH, Faqmatch

FAQ = """id,question,answer,country
de,What does delivery cost?,Five euros.,de
uk,What does delivery cost?,It is free.,uk
"""
QUERIES = """query,id,filters
What does delivery cost?,de,country: de
What does delivery cost?,uk,country: uk
"""
SWAPPED = FAQ.replace(".,de", ".,x").replace(".,uk", ".,de").replace(".,x", ".,uk")


@pytest.fixture(scope="module")
def server():
    with Faqmatch() as running:
        running.client.put("/kbs/default", json={"verifier": None})
        yield running


@pytest.fixture
def files(tmp_path, monkeypatch, server):
    monkeypatch.chdir(tmp_path)
    for name, value in {"FAQMATCH_URL": server.url, "FAQMATCH_ADMIN_KEY": ADMIN_KEY, "no_proxy": "127.0.0.1"}.items():
        monkeypatch.setenv(name, value)
    Path("queries.csv").write_text(QUERIES)
    Path("faq.csv").write_text(FAQ)
    Path("swapped.csv").write_text(SWAPPED)


def test_evaluate_fails_past_either_goal(files):
    Path("half.csv").write_text(QUERIES.replace(",uk,", ",de,"))
    goals = [("--min-right", 0.5, "--max-wrong", 0.5), ("--min-right", 0.51), ("--max-wrong", 0.49)]
    results = [run("evaluate", "faq.csv", "half.csv", "--verifier", "none", "--json", *goal) for goal in goals]
    assert [result.exit_code for result in results] == [0, 1, 1]
    assert "gets [uk], and should get de" in results[2].stderr and json.loads(results[2].stdout)["precision"] == 0.5


def test_an_import_that_breaks_a_test_question_is_stopped(files, server):
    assert run("import", "faq.csv", "--kb", "new", "--dry-run", "--fail-on-regression").exit_code == 0
    first = run("import", "faq.csv", "--queries", "queries.csv", "--fail-on-regression")
    assert first.exit_code == 0 and "has no test questions" in first.stderr
    revision = server.client.get("/kbs/default").json()["revision"]
    assert run("import", "swapped.csv", "--dry-run").exit_code == 0
    for more in (["--dry-run"], []):
        result = run("import", "swapped.csv", "--match-by", "id", "--fail-on-regression", *more)
        assert result.exit_code == 1 and "would break: 2" in result.stderr and "'country': ['de']" in result.stdout
    assert server.client.get("/kbs/default").json()["revision"] == revision


def test_the_manuals_recipe_passes_a_good_change_and_stops_a_bad_one(files):
    page = (EXAMPLES.parent / "docs/tune-quality.md").read_text()
    (recipe,) = re.findall(r"```bash\n(.*?)```", page, re.DOTALL)
    variables = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    assert subprocess.run(["bash", "-c", recipe], env=variables).returncode == 0
    Path("faq.csv").write_text(SWAPPED)
    assert subprocess.run(["bash", "-c", recipe], env=variables).returncode == 1


@pytest.mark.parametrize("kind", ["json", "csv"])
def test_an_export_to_a_terminal_has_no_control_codes(files, server, kind):
    answer = "a\x1b[2Jb\x9b2Jc\x7f\rd"
    server.client.put("/kbs/codes", json={"verifier": None})
    server.client.put("/kbs/codes/entries/a", json={"questions": ["Why?"], "answer": answer}).raise_for_status()
    screen, terminal = pty.openpty()
    subprocess.run([*FAQMATCH, "export", "--kb", "codes", "--format", kind], stdout=terminal, check=True)
    shown = os.read(screen, 65_536).decode().replace("\r\n", "\n")
    for end in (screen, terminal):
        os.close(end)
    assert "a\\u001b[2Jb\\u009b2Jc\\u007f" in shown and shown.replace("\n", "").isprintable()
    assert "\x9b" in run("export", "--kb", "codes", "--format", kind).stdout
