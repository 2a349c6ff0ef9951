import re

import pytest
from click.testing import CliRunner
from tests.servers import EXAMPLES, FAQMATCH, Faqmatch

from faqmatch_api.cli import main
from faqmatch_api.cli.environment import known_variables

SERVICE_LINKS = [
    "FAQMATCH_SERVICE_HOST=10.0.0.1",
    "FAQMATCH_SERVICE_PORT=8000",
    "FAQMATCH_SERVICE_PORT_HTTP=8000",
    "FAQMATCH_PORT=tcp://10.0.0.1:8000",
    "FAQMATCH_PORT_8000_TCP=tcp://10.0.0.1:8000",
    "FAQMATCH_PORT_8000_TCP_ADDR=10.0.0.1",
    "FAQMATCH_REDIS_PORT=tcp://10.0.0.2:6379",
    "FAQMATCH_REDIS_SERVICE_HOST=10.0.0.2",
]


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("FAQMATCH_DATABASE_URI", "DATABASE_URL"),
        ("FAQMATCH_DATABASE", "DATABASE_URL"),
        ("FAQ_MATCH_DATABASE_URL", "DATABASE_URL"),
        ("faqmatch_redis_url", "REDIS_URL"),
        ("FAQMATCH_MATCH_KEYS", "MATCH_KEY"),
        ("FAQMATCH_PROT", "PORT"),
        ("FAQMATCH_MAX_QUERY_CHAR", "MAX_QUERY_CHARS"),
        ("FAQMATCH_LLM_MODLE", "LLM_MODEL"),
    ],
)
def test_a_near_spelling_of_a_setting_is_refused_before_anything_is_stored(name, meant, tmp_path):
    result = CliRunner().invoke(main, ["serve", "--data-dir", tmp_path / "data"], env={name: "secret"})
    assert result.exit_code == 1 and f"{name} is not a setting, but FAQMATCH_{meant} is" in result.stderr
    assert "secret" not in result.output and not list(tmp_path.iterdir())


def test_the_variables_of_kubernetes_do_no_harm_and_other_unknown_ones_are_logged():
    with Faqmatch(command=["env", *SERVICE_LINKS, *FAQMATCH], team="support") as server:
        assert re.findall(r"(\w+) is not a setting", server.log.read_text()) == ["FAQMATCH_TEAM"]


def test_the_port_of_a_kubernetes_service_is_not_taken_for_ours(monkeypatch):
    monkeypatch.setattr(main.commands["serve"], "callback", lambda port, **_: port)
    variables = dict(link.split("=") for link in SERVICE_LINKS)
    assert CliRunner().invoke(main, ["serve"], env=variables, standalone_mode=False).return_value == 8000


def test_every_variable_that_the_source_names_is_known():
    files = [file for folder in ("src", "api", "index") for file in (EXAMPLES.parent / folder).rglob("*.py")]
    named = {name for file in files for name in re.findall(r"FAQMATCH_\w*[A-Z]\b", file.read_text())}
    assert named - known_variables(main) == set(), "Add these to cli/environment.py."
