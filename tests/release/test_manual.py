"""The examples in the README and the manual run, and say what is printed there."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from tests.servers import ADMIN_KEY, EXAMPLES, Faqmatch

ROOT = EXAMPLES.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These need another model or the network, and have tests of their own.
ELSEWHERE = re.compile("make |pip install|export-model|--kb de")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL | re.M)


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    """Runs a script as a user would, beside `make run`."""
    folder = tmp_path_factory.mktemp("checkout")
    shutil.copytree(EXAMPLES, folder / "examples")
    (folder / "faqmatch-data").mkdir()
    (folder / "faqmatch-data/admin.key").write_text(ADMIN_KEY)
    with Faqmatch(EXAMPLES / "bank.csv", "--keep-queries") as server:
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        variables = os.environ | {"PATH": path, "FAQMATCH_URL": server.url, "no_proxy": "127.0.0.1"}

        def run(script, typed=None):
            script = script.replace("http://127.0.0.1:8000", server.url).replace("curl -s", "curl -s --fail-with-body")
            done = subprocess.run(
                ["bash", "-ec", script], cwd=folder, env=variables, input=typed, capture_output=True, text=True
            )
            assert done.returncode == 0, done.stdout[-1_000:] + done.stderr
            return done.stdout

        yield run


def test_the_readme_shows_the_real_response(shell):
    (request,) = (block for block in blocks("README.md", "sh") if block.startswith("curl"))
    (shown,) = blocks("README.md", "json")

    def steady(text):
        """Scores differ a little from one kind of CPU to another."""
        return json.loads(text, parse_float=lambda digits: pytest.approx(float(digits), abs=0.02))

    assert json.loads(shell(request)) | {"request_id": ""} == steady(shown) | {"request_id": ""}


def test_the_chatbot_handles_all_three_outcomes(shell):
    said = shell("python examples/chatbot.py", "i lost my card\npin\n1\nwho painted the Mona Lisa?\n")
    answer, suggestion, silence = said.split("> ")[1:4]
    assert answer.startswith("Freeze the card")
    assert suggestion.startswith("Did you mean") and "colleague" not in suggestion
    assert "colleague" in silence


def test_the_manuals_commands_run(shell):
    pages = ["README.md", "docs/integrate.md", "docs/manage.md", "docs/tune-quality.md"]
    runnable = [block for page in pages for block in blocks(page, "sh") if not ELSEWHERE.search(block)]
    assert "Expected precision" in shell("\n".join(runnable))


@pytest.mark.parametrize("page", ["README.md", "docs/integrate.md"])
def test_the_python_examples_run(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    (example,) = blocks(page, "python")
    exec(example, names := {})
    assert names["result"].match.id == "card-lost"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if heading:
            titles = re.findall("^#+ (.*)", linked.read_text(encoding="utf-8"), re.M)
            assert heading in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles], target
