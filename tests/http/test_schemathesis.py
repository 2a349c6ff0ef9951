"""Generated requests, valid and not, on every route of the OpenAPI document."""

import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from tests.servers import ADMIN_KEY, FIXTURES, Faqmatch

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
# Most requests go to a KB and an entry that exist, or little would be seen but 404s.
CONFIG = """
[dictionaries.kbs]
values = ["default"]
[dictionaries.revisions]
values = [1]
# No request may make the service fetch an address.
[dictionaries.locations]
values = ["/srv/help"]
[parameters]
"body.location" = { dictionary = "locations" }
"path.kb" = { dictionary = "kbs", probability = 0.9 }
"body.kb" = { dictionary = "kbs", probability = 0.9 }
"body.min_revision" = { dictionary = "revisions" }

[[operations]]
include-name = "DELETE /kbs/{kb}"
parameters = { "path.kb" = "spare" }
"""


@pytest.mark.server
def test_no_route_fails_or_answers_outside_its_document(tmp_path):
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    with Faqmatch(FIXTURES / "bank.csv", "--keep-queries") as server:
        server.client.put("/kbs/spare")
        paths = server.client.get("/openapi.json").json()["paths"]
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"]
        options = f"--checks {CHECKS} --phases examples,fuzzing --max-examples 20 --seed 1 --generation-database none"
        more = ["--header", f"Authorization: Bearer {ADMIN_KEY}", "--report-junit-path", "report.xml"]
        run = subprocess.run(
            [*command, *options.split(), *more], cwd=tmp_path, capture_output=True, text=True, timeout=600, check=False
        )
        log = [json.loads(line) for line in server.log.read_text().splitlines()]
    assert run.returncode == 0, run.stdout + run.stderr
    assert not [line for line in log if line["level"] == "error"]
    tried = {case.get("name") for case in ElementTree.parse(tmp_path / "report.xml").iter("testcase")}
    assert tried >= {f"{method.upper()} {path}" for path, operations in paths.items() for method in operations}
    assert len({(line["method"], line["route"]) for line in log if line.get("status", 400) < 300}) > 20
