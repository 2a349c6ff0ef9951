"""The public surface, a line for each thing that a program may rely on. `make docs` writes it to surface.txt.

A line may be added. One that a release has had may never go or change.
"""

import inspect
from dataclasses import fields
from pathlib import Path

import click
from scripts.generate_reference import commands, openapi

import faqmatch
from faqmatch.limits import Limits

SNAPSHOT = Path(__file__).with_suffix(".txt")


def python_lines():
    for name in faqmatch.__all__:
        public = getattr(faqmatch, name)
        methods = [one for one in vars(public) if not one.startswith("_") and inspect.isroutine(getattr(public, one))]
        for label, function in {name: public, **{f"{name}.{one}": getattr(public, one) for one in methods}}.items():
            for place, parameter in enumerate(inspect.signature(function).parameters.values()):
                how = f"at {place}" if parameter.kind == parameter.POSITIONAL_OR_KEYWORD else "by name"
                default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
                yield f"python {label}: {parameter.name} {how}{default}"


def command_lines():
    for context in commands():
        for parameter in context.command.params:
            about = parameter.to_info_dict()
            details = [*parameter.opts, about["type"]["param_type"], *about["type"].get("choices", ())]
            details += ["required"] * parameter.required + [parameter.envvar] * bool(parameter.envvar)
            details += [f"= {about['default']}"] * (isinstance(parameter, click.Option) and bool(about["default"]))
            yield f"command {context.command_path}: {' '.join(details)}"
    yield from (f"setting FAQMATCH_MAX_{limit.name.upper()} = {limit.default}" for limit in fields(Limits))


def type_of(schema):
    if "$ref" in schema:
        return schema["$ref"].rpartition("/")[2]
    if choices := schema.get("enum") or [type_of(one) for one in schema.get("anyOf", ())]:
        return " | ".join(map(str, choices))
    inner = schema.get("items") or schema.get("additionalProperties")
    return schema.get("type", "any") + (f" of ({type_of(inner)})" if isinstance(inner, dict) else "")


def field(name, schema, is_required):
    default = f" = {schema['default']}" if schema.get("default") is not None else ""
    return f"{name}{'' if is_required else '?'} {type_of(schema)}{default}"


def http_lines():
    document = openapi()
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            route = f"route {method.upper()} {path}:"
            for one in operation.get("parameters", ()):
                yield f"{route} {one['in']} {field(one['name'], one['schema'], one['required'])}"
            for status, body in {"takes": operation.get("requestBody"), **operation["responses"]}.items():
                if body and status not in ("4XX", "503"):
                    contents = body.get("content", {}).items()
                    yield f"{route} {status}" + "".join(f" {k} {type_of(v.get('schema', {}))}" for k, v in contents)
    for name, schema in document["components"]["schemas"].items():
        for key, own in schema.get("properties", {}).items():
            yield f"schema {name}: {field(key, own, key in schema.get('required', ()))}"


def surface():
    return "\n".join(sorted([*python_lines(), *command_lines(), *http_lines()])) + "\n"


if __name__ == "__main__":
    SNAPSHOT.write_text(surface(), encoding="utf-8")
