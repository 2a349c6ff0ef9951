import json
import subprocess
import sys

import psutil
import pytest
from click.testing import CliRunner
from tests.servers import ADMIN_KEY, EXAMPLES, FAQMATCH, FIXTURES, Faqmatch, free_port

from faqmatch_api.cli import main

BANK, QUERIES = FIXTURES / "bank.csv", EXAMPLES / "bank.queries.csv"


def run(*arguments, **variables):
    return CliRunner().invoke(main, list(map(str, arguments)), env=variables, catch_exceptions=False)


@pytest.fixture(scope="module")
def server():
    with Faqmatch(BANK) as running:
        yield running


@pytest.fixture
def remote(server):
    return lambda *arguments: run(*arguments, FAQMATCH_URL=server.url, FAQMATCH_ADMIN_KEY=ADMIN_KEY)


def test_ask_prints_the_answer_or_what_match_would_return(server):
    assert run("ask", BANK, "i lost my card").stdout.startswith("Freeze the card")
    assert "Did you mean" in run("ask", BANK, "card").stdout
    printed = json.loads(run("ask", BANK, "i lost my card", "--json").stdout)
    served = server.client.post("/match", json={"query": "i lost my card"}).json()
    assert printed == {**served, "revision": 0, "request_id": printed["request_id"]}


def test_ask_says_which_columns_it_guessed(tmp_path):
    (faq := tmp_path / "faq.csv").write_text("What they ask,Internal notes,What we say\nDogs?,Ask Bob.,On a lead.\n")
    said = run("ask", faq, "dogs")
    assert (
        said.stdout.startswith("On a lead.") and "'What we say'. The other columns are 'Internal notes'" in said.stderr
    )


def test_explain_needs_no_other_option():
    assert json.loads(run("ask", BANK, "i lost my crad", "--explain").stdout)["explain"]["read_as"] == "i lost my card"


def test_check_needs_no_model_and_its_json_reads_back(tmp_path):
    script = f"from faqmatch_api.cli import main; import sys; main(['check', '{BANK}'], standalone_mode=False)"
    subprocess.run([sys.executable, "-c", f"{script}; assert 'onnxruntime' not in sys.modules"], check=True)
    (tmp_path / "faq.json").write_text(printed := run("check", BANK, "--json").stdout, encoding="utf-8")
    assert json.loads(run("check", tmp_path / "faq.json", "--json").stdout)["entries"] == json.loads(printed)["entries"]


def test_evaluate_prints_the_figures_and_writes_the_report(tmp_path):
    figures = json.loads(run("evaluate", BANK, QUERIES, "--json", "--report", tmp_path / "out.html").stdout)
    assert figures["top_1"] > 0.8 and figures["precision"] > 0.8 and figures["no_entry_answered"] < 0.25
    assert "Reliability" in (tmp_path / "out.html").read_text()


def test_evaluate_warns_of_queries_that_the_faq_holds(tmp_path):
    (tmp_path / "queries.csv").write_text("query,id\ni have lost my card!,card-lost\nmy card is gone,card-lost\n")
    assert "holds 1 of the queries" in run("evaluate", BANK, tmp_path / "queries.csv").stderr


def test_a_kb_goes_from_a_file_to_a_service_and_back(remote, tmp_path):
    assert "41 added" in remote("import", BANK, "--kb", "git", "--queries", QUERIES).stdout
    remote("export", tmp_path / "faq.csv", "--kb", "git", "--queries", tmp_path / "queries.csv")
    assert sorted((tmp_path / "queries.csv").read_text("utf-8-sig").replace('"', "").splitlines()) == sorted(
        QUERIES.read_text().replace('"', "").splitlines()
    )
    (tmp_path / "faq.csv").write_bytes((tmp_path / "faq.csv").read_bytes().replace(b"3.2%", b"4%"))
    preview = remote("import", tmp_path / "faq.csv", "--kb", "git", "--mode", "replace", "--dry-run").stdout
    assert "0 added, 1 changed, 0 removed, 40 unchanged" in preview and "pays 4% a year" in preview
    assert "as revision 2" in remote("calibrate", "--kb", "git", "--max-wrong", 0.1).stdout


def test_bad_input_is_one_line_and_a_failing_exit(remote, server, tmp_path):
    (tmp_path / "empty.csv").write_text("question,answer\n")
    for result, cause in (
        (run("--port", 1, "serve"), "faqmatch --help"),
        (run("ask", BANK, " "), "blank"),
        (run("ask", tmp_path / "none.csv", "hello"), "does not exist"),
        (run("ask", BANK, "hello", "--language", "German"), "language"),
        (run("ask", BANK, "hello", FAQMATCH_MAX_QUERY_CHARS="many"), "whole number"),
        (run("check", tmp_path / "empty.csv"), "no entries"),
        (run("check", BANK, "--column", "question"), "ROLE=HEADER"),
        (run("evaluate", BANK, tmp_path / "empty.csv"), ""),
        (run("export", "--url", f"http://127.0.0.1:{free_port()}"), "cannot be reached"),
        (run("export", "--url", server.url, "--admin-key", "wrong"), "key is wrong"),
        (remote("export", "--kb", "none"), "no knowledge base"),
        (remote("import", tmp_path / "empty.csv"), "no entries"),
        (remote("calibrate"), "--max-wrong"),
    ):
        assert result.exit_code and len(result.stderr.splitlines()) == 1 and cause in result.stderr, result.output


def test_serve_refuses_a_taken_port_in_one_line(server, tmp_path):
    command = [*FAQMATCH, "serve", "--port", str(server.port), "--data-dir", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1) and "already in use" in done.stderr


def test_a_restart_keeps_edits_and_the_key_and_merges_a_changed_file(tmp_path):
    faq, entry = tmp_path / "faq.csv", "/kbs/default/entries/park"
    faq.write_text("id,question,answer\npark,Where can I park?,Behind.\n")
    with Faqmatch(faq, admin_key="", data_dir=tmp_path / "data") as server:
        key_file = tmp_path / "data" / "admin.key"
        key = key_file.read_text().strip()
        assert key_file.stat().st_mode & 0o777 == 0o600
        server.client.headers["Authorization"] = f"Bearer {key}"
        server.client.put(entry, json={"questions": ["Where can I park?"], "answer": "Edited."})
        assert server.stop() == 0
        assert server.start().client.get(entry).json()["answer"] == "Edited."
        server.stop()
        faq.write_text("id,question,answer\npark,Where can I park?,In front.\n")
        assert server.start().client.get(entry).json()["answer"] == "In front."


def test_serving_never_imports_torch(server):
    assert server.client.post("/match", json={"query": "i lost my card"}).json()["match"]
    libraries = [region.path for region in psutil.Process(server.process.pid).memory_maps()]
    assert any("onnxruntime" in path for path in libraries) and not any("torch" in path for path in libraries)
