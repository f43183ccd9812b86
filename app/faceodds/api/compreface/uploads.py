"""A request's images or embeddings, with its options, and the reply that a worker makes of them."""

import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import partial
from inspect import signature
from typing import Annotated, Any, TypeVar

from fastapi import Request, Response
from pydantic import ConfigDict, Field, field_validator

from faceodds.access.caller import Caller
from faceodds.api.bodies import JSON, MULTIPART, receive_body
from faceodds.api.compreface.replies import Reply
from faceodds.api.guard import reply_from_worker
from faceodds.calls import Call, Embedding, from_base64
from faceodds.engine.service import Service
from faceodds.errors import InvalidInputError, UnsupportedMediaError
from faceodds.limits import MAX_BATCH_ITEMS
from faceodds.records import Role

Embeddings = Annotated[list[Embedding], Field(max_length=MAX_BATCH_ITEMS, fail_fast=True)]


class Lenient(Call):
    """Clients send fields that CompreFace ignores."""

    model_config = ConfigDict(extra="ignore")


class Options(Lenient):
    subject: str | None = None
    """The person's label. A new one makes a new subject."""
    limit: int = Field(default=0, ge=0)
    """Keep this many faces, largest first. 0 keeps all."""
    det_prob_threshold: float = 0.8
    """Drop faces whose `box.probability` is lower. Every face that is found has over 0.8."""
    prediction_count: int = Field(default=1, ge=1)
    """How many subjects to give for each face."""
    face_plugins: str = Field(default="", max_length=1000)
    """Any of `landmarks`, `calculator` and `pose`, parted by commas. Others are ignored."""
    status: bool = False
    """Add `execution_time` and `plugins_versions`."""
    detect_faces: bool = True
    """False says that the image is a crop of one face."""

    @field_validator("det_prob_threshold")
    @classmethod
    def _is_a_share(cls, threshold: float) -> float:
        if not 0 <= threshold <= 1:
            raise InvalidInputError("bad_threshold", "det_prob_threshold must be from 0 to 1.")
        return threshold

    @property
    def plugins(self) -> set[str]:
        return set(re.split(r"[,\s]+", self.face_plugins))


class EmbeddingsBody(Lenient):
    embeddings: Embeddings = Field(examples=[[[-0.41, 1.27, 0.08]]])
    """From the plugin `calculator` of this server."""


class EmbeddingPairsBody(Lenient):
    source: Embedding = Field(examples=[[-0.41, 1.27, 0.08]])
    targets: Embeddings = Field(examples=[[[-0.38, 1.31, 0.11]]])


Body = TypeVar("Body", bound=Lenient)
Answer = Reply | Callable[[], Reply]  # as `reply_from_worker` takes it


@dataclass(frozen=True)
class Upload:
    service: Service
    caller: Caller
    options: Options
    fields: Mapping[str, Any]
    is_json: bool

    def image(self, name: str = "file") -> bytes:
        value = self.fields.get(name)
        if isinstance(value, bytes):
            return value
        if self.is_json and isinstance(value, str):
            return from_base64(value)
        if self.is_json:
            raise InvalidInputError("missing_field", f"Send the image as base64 in `{name}`.")
        raise InvalidInputError("missing_part", f"Send the image as a file in the part `{name}`.")

    def embeddings(self, body: type[Body]) -> Body:
        if not self.is_json:
            raise UnsupportedMediaError("unsupported_body", f"Send {JSON}.")
        for name in body.model_fields:
            if not self.fields.get(name):
                raise InvalidInputError("missing_field", f"`{name}` is missing or empty.")
        return body.parse(self.fields)


def on_worker(work: Callable[..., Answer]) -> Callable[..., Awaitable[Response]]:
    """An endpoint, from a function that takes an `Upload` and then the path's parameters."""

    async def endpoint(request: Request, **path: Any) -> Response:
        return await _answer(request, partial(work, **path))

    declared, request = signature(work), signature(endpoint).parameters["request"]
    _, *path = declared.parameters.values()
    endpoint.__name__, endpoint.__doc__ = work.__name__, work.__doc__
    vars(endpoint)["__signature__"] = declared.replace(parameters=[request, *path])
    return endpoint


async def _answer(request: Request, work: Callable[[Upload], Answer]) -> Response:
    body = await receive_body(request)
    is_json = body.json is not None

    def reply(service: Service, caller: Caller) -> str | Callable[[], str]:
        given = {**body.parts, **request.query_params}
        options = Options.parse({k: v for k, v in given.items() if v or k == "subject"})
        if "calculator" in options.plugins:
            caller.require(Role.ENROLL, "The plugin calculator")
        upload = Upload(service, caller, options, body.fields() if is_json else body.parts, is_json)
        answer = work(upload)
        return (lambda: _as_json(answer())) if callable(answer) else _as_json(answer)

    return await reply_from_worker(request, reply)


def _as_json(reply: Reply) -> str:
    return reply.model_dump_json(exclude_none=True)


def takes(summary: str, body: tuple[str, ...] | type[Lenient], *options: str) -> dict[str, Any]:
    """The OpenAPI description of a route that is `on_worker`. `body` names its images, if any."""
    if isinstance(body, tuple):
        kinds = {MULTIPART: {"format": "binary"}, JSON: {"contentEncoding": "base64"}}
        schemas = {
            media: {
                "type": "object",
                "properties": {name: {"type": "string", **kind} for name in body},
                "required": list(body),
            }
            for media, kind in kinds.items()
        }
    else:
        schemas = {JSON: body.model_json_schema()}
    known = Options.model_json_schema()["properties"]
    parameters = [
        {"name": name, "in": "query", "required": name == "subject", "schema": known[name]}
        for name in options
    ]
    content = {media: {"schema": schema} for media, schema in schemas.items()}
    extra = {"parameters": parameters, "requestBody": {"required": True, "content": content}}
    return {"summary": summary, "openapi_extra": extra}
