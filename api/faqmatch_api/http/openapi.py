"""Completes FastAPI's OpenAPI document, so that the usual generators make a correct client of it."""

import json
import re
from collections.abc import Sequence
from typing import Any

from fastapi.routing import APIRoute
from starlette.routing import BaseRoute

from faqmatch_api.http.error_codes import ERROR_CODES, error_table
from faqmatch_api.http.policy import PUBLIC, policy_of
from faqmatch_api.http.problems import ProblemDocument

Json = dict[str, Any]

_SCHEMAS = "#/components/schemas/"


def complete(document: Json, routes: Sequence[BaseRoute]) -> None:
    _add_keys(document, routes)
    schemas = document["components"]["schemas"]
    _add_problem(schemas)
    # A generator names its classes by title, which a model's form in requests shares with its form in responses.
    for name in (name for name in schemas if name.endswith("-Output")):
        schemas[name]["title"] = name.replace("-", "")
    bodies = [operation.get("requestBody") for path in document["paths"].values() for operation in path.values()]
    for name in _reached_from(bodies, schemas):
        for field in schemas[name].get("properties", {}).values():
            _move_default_to_description(field)


def _add_keys(document: Json, routes: Sequence[BaseRoute]) -> None:
    """The gate asks for them, so FastAPI cannot see them."""
    document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    for route in routes:
        if isinstance(route, APIRoute) and route.include_in_schema and (policy_of(route) or PUBLIC).role:
            for method in route.methods or ():
                document["paths"][route.path_format][method.lower()]["security"] = [{"key": []}]


def _add_problem(schemas: Json) -> None:
    problem = schemas["ProblemDocument"] = ProblemDocument.model_json_schema(ref_template=_SCHEMAS + "{model}")
    for name, schema in problem.pop("$defs").items():
        schemas.setdefault(name, schema)
    # An `enum` would make a generated client fail on a code that a later release adds.
    code = problem["properties"]["code"]
    code |= {"description": f"{code['description']}\n\n{error_table()}", "x-extensible-enum": list(ERROR_CODES)}


def _reached_from(start: object, schemas: Json) -> set[str]:
    reached, waiting = set[str](), [start]
    while waiting:
        new = set(re.findall(f'"{_SCHEMAS}([^"]+)"', json.dumps(waiting.pop()))) - reached
        reached |= new
        waiting += [schemas[name] for name in new]
    return reached


def _move_default_to_description(field: Json) -> None:
    """Given a `default`, one generator makes the field required, and another sends it even if it was left out."""
    if "default" in field:
        default = field.pop("default")
        field["description"] = f"{field.get('description', '')} The default is `{json.dumps(default)}`.".lstrip()
        field.setdefault("examples", [default])
