"""`@call` and `@listing` turn a method that gives a plan into one that carries it out.

It blocks or is awaited, as its object's connection does, and type checkers see which.
"""

from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from dataclasses import dataclass
from functools import wraps
from types import MethodType
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, overload

from faceodds.client.connection import AsyncConnection, Connection
from faceodds.client.plans import Plan, Result, Stream

Arguments = ParamSpec("Arguments")
Manner = TypeVar("Manner", Connection, AsyncConnection)


@dataclass(eq=False, repr=False)
class Connected(Generic[Manner]):
    _service: Manner


class call(Generic[Arguments, Result]):  # noqa: N801
    def __init__(self, plan: Callable[Concatenate[Any, Arguments], Plan[Result]]) -> None:
        @wraps(plan)
        def blocking(owner: Any, *given: Any, **named: Any) -> Any:
            return owner._service.run(plan(owner, *given, **named))

        @wraps(plan)
        async def awaited(owner: Any, *given: Any, **named: Any) -> Any:
            return await blocking(owner, *given, **named)

        self._blocking, self._awaited = blocking, awaited

    @overload
    def __get__(self, owner: Connected[Connection], kind: type) -> Callable[Arguments, Result]: ...
    @overload
    def __get__(
        self, owner: Connected[AsyncConnection], kind: type
    ) -> Callable[Arguments, Coroutine[Any, Any, Result]]: ...
    def __get__(self, owner: Any, kind: type) -> Any:
        if owner is None:
            return self._blocking
        is_async = isinstance(owner._service, AsyncConnection)
        return MethodType(self._awaited if is_async else self._blocking, owner)


class listing(Generic[Arguments, Result]):  # noqa: N801
    def __init__(self, stream: Callable[Concatenate[Any, Arguments], Stream[Result]]) -> None:
        @wraps(stream)
        def iterate(owner: Any, *given: Any, **named: Any) -> Any:
            return owner._service.iterate(stream(owner, *given, **named))

        self._iterate = iterate

    @overload
    def __get__(
        self, owner: Connected[Connection], kind: type
    ) -> Callable[Arguments, Iterator[Result]]: ...
    @overload
    def __get__(
        self, owner: Connected[AsyncConnection], kind: type
    ) -> Callable[Arguments, AsyncIterator[Result]]: ...
    def __get__(self, owner: Any, kind: type) -> Any:
        return self._iterate.__get__(owner, kind)
