"""The parts of the OpenAPI document that FastAPI cannot work out from the routes."""

from http import HTTPStatus
from typing import Any

from fastapi import FastAPI
from fastapi.routing import iter_route_contexts

from faceodds.api.bodies import JSON, JSON_FIELDS, MULTIPART, PHOTO_FIELDS, PHOTO_LISTS
from faceodds.api.compreface.route import TAG as COMPREFACE_TAG
from faceodds.api.error_codes import codes_by_status
from faceodds.api.guard import Rule
from faceodds.api.problems import PROBLEM_JSON
from faceodds.calls import Call
from faceodds.records import Role
from faceodds.results import Problem

Schema = dict[str, Any]

DESCRIPTION = """
Enroll photos under your own labels, then ask who is in another photo and how sure that is.

**There is no liveness check: a printed photo or a screen matches as the person does.**

Press *Authorize* and paste your API key. Photos go as multipart, or as base64 in JSON. Errors are
RFC 9457 problem documents with a stable `code`.
"""
_EXAMPLE_FIELDS = {
    "image": "<base64>",
    "other": "<base64>",
    "images": ["<base64>", "<base64>"],
    "person": "Ada Lovelace",
    "source": "2026/party/0042.jpg",
}
_JSON_ONLY = ("embedding", "other_embedding", "encoder")
_BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
_REQUEST_ID = {
    "name": "X-Request-ID",
    "in": "header",
    "description": "Optional: your own id for this request's line in the log.",
    "schema": {"type": "string"},
}


def documented(
    summary: str, *, call: type[Call] | None = None, takes_file: bool = False
) -> dict[str, Any]:
    """A route's options. `call` is a body that it parses itself. `error_codes` has its errors."""
    content = _body_of(call) if call else _BYTES if takes_file else None
    extra = content and {"requestBody": {"required": True, "content": content}}
    return {"summary": summary, "openapi_extra": extra}


def build_document(app: FastAPI) -> Schema:
    if app.openapi_schema is not None:
        return app.openapi_schema
    document = FastAPI.openapi(app)
    components = document["components"]
    schemas = components["schemas"]
    schemas["Problem"] = Problem.model_json_schema(mode="serialization")
    # Ours first, since /docs puts the cursor in the first box.
    ours = {"key": {"type": "http", "scheme": "bearer"}}
    components["securitySchemes"] = ours | components.get("securitySchemes", {})
    for route in iter_route_contexts(app.routes):
        rule = getattr(route.endpoint, "rule", None)
        for method in route.methods or ():
            operation = document["paths"].get(route.path_format, {}).get(method.lower())
            if operation is None:
                continue
            _suit_generators(operation)
            if rule:
                text = operation.get("description", "")
                operation["description"] = f"{text}\n\nLeast role: `{rule.role}`.".lstrip()
            if COMPREFACE_TAG not in operation["tags"]:
                operation["security"] = [{"key": []}] if rule else []
                marks = _marks_of(operation, schemas) | _traits_of(rule, method, operation)
                _list_errors(operation, marks)
    for never_sent in ("HTTPValidationError", "ValidationError"):
        schemas.pop(never_sent, None)
    return document


def _suit_generators(operation: Schema) -> None:
    """openapi-python-client drops a reply that is an image, and it cannot import a call with two
    kinds of body unless that has an optional parameter."""
    if len(_content_of(operation)) > 1:
        operation.setdefault("parameters", []).append(_REQUEST_ID)
    replies = operation["responses"].get("200", {}).get("content", {})
    if "image/jpeg" in replies:
        replies.pop(JSON, None)
        replies |= _BYTES


def _content_of(operation: Schema) -> Schema:
    content: Schema = operation.get("requestBody", {}).get("content", {})
    return content


def _marks_of(operation: Schema, schemas: Schema) -> set[str]:
    body = _content_of(operation).get(JSON, {}).get("schema", {})
    body = schemas.get(body.get("$ref", "").rpartition("/")[2], body)
    in_path = (one["name"] for one in operation.get("parameters", ()) if one["in"] == "path")
    return {
        operation["operationId"],
        *(f"{{{name}}}" for name in in_path),
        *(f".{name}" for name in body.get("properties", ())),
    }


def _traits_of(rule: Rule | None, method: str, operation: Schema) -> set[str]:
    if rule is None:
        return set()
    content = _content_of(operation)
    traits = {
        "keyed": True,
        "restricted": rule.writes or rule.role is not Role.IDENTIFY,
        "writes": rule.writes or (rule.role is not Role.IDENTIFY and method != "GET"),
        "untied": rule.every_gallery,
        "upload": rule.photos > 0,
        "json": JSON in content,
        "form": MULTIPART in content,
        "fields": content.keys() != _BYTES.keys(),
    }
    return {trait for trait, holds in traits.items() if holds}


def _list_errors(operation: Schema, marks: set[str]) -> None:
    replies = operation["responses"]
    replies.pop("422", None)  # FastAPI's own form of it.
    for status, codes in codes_by_status(marks).items():
        title = HTTPStatus(status).phrase
        problems = (
            Problem(title=title, status=status, code=c.name, detail=c.meaning) for c in codes
        )
        examples = {problem.code: {"value": problem.model_dump()} for problem in problems}
        schema = {"$ref": "#/components/schemas/Problem"}
        replies[str(status)] = {
            "description": "\n".join(f"- `{code.name}`: {code.meaning}" for code in codes),
            "content": {PROBLEM_JSON: {"schema": schema, "examples": examples}},
        }


def _body_of(call: type[Call]) -> Schema:
    schema = call.model_json_schema()
    del schema["title"]  # Generators then name a body after its route.
    if "items" not in call.model_fields:
        as_json = {"schema": schema, "example": _example_of(schema)}
        return {MULTIPART: {"schema": _as_form(schema)}, JSON: as_json}
    (item,) = schema.pop("$defs").values()
    schema["properties"]["items"]["items"] = item
    return {JSON: {"schema": schema, "example": {"items": [_example_of(item)]}}}


def _example_of(schema: Schema) -> Schema:
    return {name: value for name, value in _EXAMPLE_FIELDS.items() if name in schema["properties"]}


def _as_form(schema: Schema) -> Schema:
    """The same fields as "Try it out" should show them: files first, optional boxes blank."""
    fields: Schema = {}
    for name, field in schema["properties"].items():
        described = {"description": field.get("description", "")}
        if name in PHOTO_FIELDS:
            fields[name] = described | {"type": "string", "format": "binary"}
        elif name in PHOTO_LISTS:
            fields[name] = field | {"items": {"type": "string", "format": "binary"}}
        elif name in _JSON_ONLY:
            continue
        elif name in JSON_FIELDS or "anyOf" in field:
            fields[name] = described | {"type": "string", "default": ""}
        else:
            fields[name] = field
    required = [name for name in PHOTO_FIELDS if name in fields] + schema.get("required", [])
    ordered = {name: fields[name] for name in required} | fields
    return {"type": "object", "properties": ordered, "required": required}
