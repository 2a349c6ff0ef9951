"""The examples in the README and the manual run, and say what is printed there."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from tests.servers import ADMIN_KEY, EXAMPLES, Faqmatch, Process, free_port

from faqmatch.kb_settings import MULTILINGUAL_ENCODER, MULTILINGUAL_VERIFIER
from faqmatch_api.cli import main
from faqmatch_api.cli.environment import known_variables
from faqmatch_index.hub import locate

ROOT = EXAMPLES.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
START = ROOT / "docs/start.md"
# Installing, deploying, backing up, training and converting other models have tests of their own.
ELSEWHERE = re.compile(
    r"^(make|docker|helm|kubectl|pg_\w+|faqmatch (train|tune|compare|export-model)) |pip install|in_pod|--encoder",
    re.MULTILINE,
)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL | re.M)


def commands(page):
    return [block for block in blocks(page, "sh") if not ELSEWHERE.search(block)]


def environment(port, **more):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    service = {"FAQMATCH_PORT": str(port), "FAQMATCH_URL": f"http://127.0.0.1:{port}"}
    return os.environ | {"PATH": path, "no_proxy": "127.0.0.1"} | service | more


def run(script, typed=None, *, folder, variables):
    """Runs a script as a user would, but against the test's port. Any error response fails it."""
    script = re.sub(r"(http://)?(127\.0\.0\.1|localhost):8000", variables["FAQMATCH_URL"], script)
    command = ["bash", "-ec", script.replace("curl ", "curl --fail-with-body ")]
    done = subprocess.run(command, cwd=folder, env=variables, input=typed, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-1_000:] + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    """A terminal beside `make run`."""
    folder = tmp_path_factory.mktemp("checkout")
    shutil.copytree(EXAMPLES, folder / "examples")
    shutil.copy(ROOT / "tests/protocols/azure_export.tsv", folder / "export.tsv")
    locate(MULTILINGUAL_ENCODER, "encoder")
    locate(MULTILINGUAL_VERIFIER, "cross-encoder")
    with Faqmatch(EXAMPLES / "bank.csv", "--keep-queries", data_dir=folder / "faqmatch-data") as server:
        (folder / "faqmatch-data/admin.key").write_text(ADMIN_KEY)
        yield partial(
            run, folder=folder, variables=environment(server.port, KEY=ADMIN_KEY, FAQMATCH_MATCH_KEY=ADMIN_KEY)
        )


def test_the_readme_shows_the_real_response(shell):
    (request,) = (block for block in blocks("README.md", "sh") if block.startswith("curl"))
    (shown,) = blocks("README.md", "json")

    # The confidence differs a little from one kind of CPU to another.
    shown = json.loads(shown, parse_float=lambda digits: pytest.approx(float(digits), abs=0.02))
    response = json.loads(shell(request))
    response["match"] = {key: response["match"][key] for key in shown["match"]}
    assert {key: response[key] for key in shown} == shown


def test_the_chatbot_handles_all_three_outcomes(shell):
    said = shell("python examples/chatbot.py", "pin\n1\ni lost my card\nwho painted the Mona Lisa?\n")
    suggestion, answer, silence = said.split("> ")[1:4]
    assert answer.startswith("Freeze the card")
    assert suggestion.startswith("Did you mean") and "colleague" not in suggestion
    assert "colleague" in silence


def test_the_manuals_commands_run(shell):
    script = "\n".join(block for page in PAGES if page != START for block in commands(page))
    assert "Expected precision" in shell(script)


def test_a_new_user_gets_from_a_file_to_a_threshold(tmp_path):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    before, serving, after = re.split("^(faqmatch serve .*)", "".join(commands(START)), flags=re.MULTILINE)
    variables = environment(port := free_port())
    assert "[card-lost]" in run(before, folder=tmp_path, variables=variables)
    with Process(shlex.split(serving), port, cwd=tmp_path, env=variables):
        printed = run(after, folder=tmp_path, variables=variables)
    assert '"match":{"id":"card-lost"' in printed
    assert "as revision 2" in printed


@pytest.mark.parametrize("page", ["README.md", "docs/integrate.md"])
def test_the_python_examples_run(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    (example,) = blocks(page, "python")
    exec(example, names := {})
    assert names["result"].match.id == "card-lost"


def test_the_manual_names_every_variable():
    """The limits are written without their prefix, and have a test of their own."""
    named = set(re.findall(r"FAQMATCH_\w+", " ".join(page.read_text(encoding="utf-8") for page in PAGES)))
    assert {name for name in known_variables(main) if not name.startswith("FAQMATCH_MAX_")} <= named


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if heading:
            titles = re.findall("^#+ (.*)", linked.read_text(encoding="utf-8"), re.M)
            assert heading in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles], target
