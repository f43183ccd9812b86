"""The parts of the OpenAPI document that FastAPI cannot work out from the routes."""

from http import HTTPStatus
from typing import Any

from fastapi import FastAPI
from fastapi.routing import iter_route_contexts

from faceodds.api.bodies import JSON, JSON_FIELDS, MULTIPART, PHOTO_FIELDS
from faceodds.api.problems import PROBLEM_JSON
from faceodds.calls import Call, PhotoCall
from faceodds.results import Problem

Schema = dict[str, Any]

DESCRIPTION = """
Enroll photos under your own labels, then ask who is in another photo and how sure that is.

**There is no liveness check: a printed photo or a screen matches as the person does.**

Press *Authorize* and paste your API key. Photos go as multipart, or as base64 in JSON. Errors are
RFC 9457 problem documents with a stable `code`.
"""
_EXAMPLE_PROBLEMS = {
    400: ("bad_json", "The body is not JSON: expected value at line 1 column 1."),
    401: ("invalid_key", "The API key is unknown, expired or revoked."),
    403: ("role_too_low", "This call needs the enroll role; this key has identify."),
    404: ("unknown_gallery", "There is no gallery 'staff'."),
    409: ("person_exists", "Somebody else has that label. Merge the two if they are one."),
    413: ("request_too_large", "The request is larger than this call takes."),
    415: ("unsupported_body", "Send multipart/form-data or application/json."),
    422: ("invalid_field", "limit: Input should be less than or equal to 1000."),
    429: ("rate_limited", "This key may make 600 requests a minute."),
    503: ("database_unavailable", "The database is busy or out of reach. Try again."),
    507: ("storage_full", "The disk is full or cannot be written. Nothing was stored."),
}
_ANY_KEYED_CALL = (400, 401, 403, 413, 422, 429, 503)
_EXAMPLE_FIELDS = {"image": "<base64>", "other": "<base64>", "person": "Ada Lovelace"}
_JSON_ONLY = ("embedding", "other_embedding", "encoder")


def documented(
    summary: str,
    *statuses: int,
    call: type[Call] | None = None,
    keyed: bool = True,
    takes_file: bool = False,
) -> dict[str, Any]:
    """A route's options. `statuses` are its own errors; `call` is a body that it parses itself."""
    extra: Schema = {}
    if keyed:
        statuses += _ANY_KEYED_CALL
        extra["security"] = [{"key": []}]
    if call is not None:
        statuses += (415,)
        extra["requestBody"] = {"required": True, "content": _body_of(call)}
    if takes_file:
        file = {"schema": {"type": "string", "format": "binary"}}
        extra["requestBody"] = {"required": True, "content": {"application/octet-stream": file}}
    responses = {status: _problem_reply(status) for status in sorted(statuses)}
    return {"summary": summary, "responses": responses, "openapi_extra": extra}


def build_document(app: FastAPI) -> Schema:
    if app.openapi_schema is not None:
        return app.openapi_schema
    document = FastAPI.openapi(app)
    components = document["components"]
    components["schemas"]["Problem"] = Problem.model_json_schema(mode="serialization")
    components.setdefault("securitySchemes", {})["key"] = {"type": "http", "scheme": "bearer"}
    for route in iter_route_contexts(app.routes):
        rule = getattr(route.endpoint, "rule", None)
        for method in route.methods or ():
            operation = document["paths"].get(route.path_format, {}).get(method.lower())
            if operation and rule:
                text = operation.get("description", "")
                operation["description"] = f"{text}\n\nLeast role: `{rule.role}`.".lstrip()
    return document


def _problem_reply(status: int) -> Schema:
    code, detail = _EXAMPLE_PROBLEMS[status]
    title = HTTPStatus(status).phrase
    example = Problem(title=title, status=status, code=code, detail=detail).model_dump()
    schema = {"$ref": "#/components/schemas/Problem"}
    return {"description": title, "content": {PROBLEM_JSON: {"schema": schema, "example": example}}}


def _body_of(call: type[Call]) -> Schema:
    schema = call.model_json_schema()
    if issubclass(call, PhotoCall):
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
        elif name in _JSON_ONLY:
            continue
        elif name in JSON_FIELDS or "anyOf" in field:
            fields[name] = described | {"type": "string", "default": ""}
        else:
            fields[name] = field
    required = [name for name in PHOTO_FIELDS if name in fields] + schema.get("required", [])
    ordered = {name: fields[name] for name in required} | fields
    return {"type": "object", "properties": ordered, "required": required}
