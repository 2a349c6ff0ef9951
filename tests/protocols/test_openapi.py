"""The OpenAPI document, and the clients that the usual generators make of it."""

import ast
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from openapi_spec_validator import validate
from scripts.generate_reference import openapi

ROOT = Path(__file__).parents[2]
TOOLS, PROGRAMS = ROOT / ".venv-clients", Path(__file__).with_name("clients")

needs_generators = pytest.mark.skipif(not TOOLS.exists(), reason="`make test` installs the generators.")


def references(node):
    if isinstance(node, dict) and isinstance(node.get("$ref"), str):
        yield node["$ref"]
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from references(child)


def test_the_document_is_valid_and_each_reference_leads_to_a_schema():
    validate(document := openapi())
    assert set(references(document)) <= {f"#/components/schemas/{name}" for name in document["components"]["schemas"]}


def codes_in(node):
    """The codes that a class of errors declares, or that a call gives to an error."""
    if isinstance(node, ast.ClassDef) and node.name.endswith("Error"):
        given = [one.value for one in node.body if ast.unparse(one).startswith("code = ")]
    elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith("Error"):
        given = [one.value for one in node.keywords if one.arg == "code"]
    elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(".error") and len(node.args) == 3:
        given = node.args[:1]
    else:
        given = []
    return [one.value for one in given if isinstance(one, ast.Constant) and one.value.isidentifier()]


def test_the_document_lists_every_error_code():
    trees = [ast.parse(file.read_bytes()) for folder in ("src", "api") for file in (ROOT / folder).rglob("*.py")]
    used = {code for tree in trees for node in ast.walk(tree) for code in codes_in(node)}
    listed = openapi()["components"]["schemas"]["ProblemDocument"]["properties"]["code"]["x-extensible-enum"]
    assert {"unauthorized", "unknown_kb"} < used
    assert used - set(listed) == set(), "Add these to http/error_codes.py."


@pytest.fixture
def run(tmp_path):
    path = os.pathsep.join([str(TOOLS / "bin"), str(TOOLS / "node_modules/.bin"), os.environ["PATH"]])

    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@needs_generators
def test_a_generated_python_client_matches_and_reads_an_error(server, run, tmp_path):
    options = ["--meta", "none", "--output-path", "faqmatch_client", "--fail-on-warning"]
    run("openapi-python-client", "generate", "--url", f"{server.url}/openapi.json", *options)
    program = shutil.copy(PROGRAMS / "ask.py", tmp_path)
    assert run("python", program, server.url, server.key).split() == ["card-lost", "unauthorized"]


@needs_generators
def test_a_generated_typescript_client_matches_and_reads_an_error(server, run, tmp_path):
    (tmp_path / "node_modules").symlink_to(TOOLS / "node_modules")
    (tmp_path / "package.json").write_text('{"type": "module"}')
    run("openapi-typescript", f"{server.url}/openapi.json", "--output", "schema.d.ts")
    program = shutil.copy(PROGRAMS / "ask.ts", tmp_path)
    run("tsc", "--strict", "--module", "nodenext", "--target", "es2022", program)
    assert run("node", "ask.js", server.url, server.key).split() == ["card-lost", "unauthorized"]
