"""The two clients.

Both run the same coroutines. The blocking one sends with a blocking call, so its coroutines never suspend and need no
event loop.
"""

import functools
import inspect
import os
from collections.abc import Callable, Collection, Coroutine
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, Unpack, cast, overload

import httpx

from ._guard import Guard, Tool
from ._routes import Routes
from ._sessions import AsyncSession, Session, SessionOptions

DEFAULT_URL = "http://127.0.0.1:8080"
DEFAULT_TIMEOUT_SECONDS = 10.0

# Well below the 30 s after which the gateway closes an idle connection, so no request is sent down a closing one.
KEEP_ALIVE_SECONDS = 5.0

P = ParamSpec("P")
T = TypeVar("T")
Function = TypeVar("Function", bound=Callable[..., Any])
AsyncFunction = TypeVar("AsyncFunction", bound=Callable[..., Coroutine[Any, Any, Any]])


class AsyncClient(Routes):
    """A gateway, for `async` code. It takes the same arguments as `Client`."""

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        timeout: float = DEFAULT_TIMEOUT_SECONDS,
        approval_timeout: float | None = None,
        refuse_with: Callable[[str], Exception] | None = None,
    ) -> None:
        super().__init__(timeout)
        self._http = httpx.AsyncClient(**_connection(url, key))
        self._guard = Guard(self, approval_timeout, refuse_with)

    def session(self, **options: Unpack[SessionOptions]) -> AsyncSession:
        """As `Client.session`."""
        return AsyncSession(self.compile, options)

    @overload
    def guard(
        self, function: AsyncFunction, /, *, name: str | None = None, ignore: Collection[str] = ()
    ) -> AsyncFunction: ...
    @overload
    def guard(
        self, /, *, name: str | None = None, ignore: Collection[str] = ()
    ) -> Callable[[AsyncFunction], AsyncFunction]: ...
    def guard(self, function: Any = None, /, *, name: str | None = None, ignore: Collection[str] = ()) -> Any:
        """Guard an `async def` tool, as `Client.guard` does a plain one."""
        if function is None:
            return functools.partial(self.guard, name=name, ignore=ignore)
        tool = Tool(function, name, ignore)
        if not inspect.iscoroutinefunction(function):
            raise TypeError(f"{tool.name} is not an async function; guard it with Client")

        @functools.wraps(function)
        async def guarded(*args: object, **kwargs: object) -> object:
            permit = await self._guard.admit(tool, args, kwargs)
            try:
                output = await function(*args, **kwargs)
            except Exception as error:
                await self._guard.release_error(permit, error)
                raise
            await self._guard.release(permit, output)
            return output

        return guarded

    async def close(self) -> None:
        """Close the connections."""
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _send(self, method: str, path: str, body: object, timeout: float) -> httpx.Response:
        return await self._http.request(method, path, json=body, timeout=timeout)


def _blocking(route: Callable[Concatenate[Routes, P], Coroutine[Any, Any, T]]) -> Callable[Concatenate["Client", P], T]:
    @functools.wraps(route)
    def method(client: "Client", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return _finish(route(client._routes, *args, **kwargs))

    return method


class Client:
    """A gateway, for blocking code. Threads may share one.

    Args:
        url: The gateway's address. Left out: `INTENTGATE_URL`, or else `http://127.0.0.1:8080`.
        key: A key with the role `agent`. Left out: `INTENTGATE_KEY`.
        timeout: Seconds that the gateway may take over one request.
        approval_timeout: Seconds that a guarded tool waits for a human. Left out: until the approval expires.
        refuse_with: Makes the exception that a guarded tool raises in place of `RefusedError` and `WithheldError`,
            from their message. Give the one that your framework shows to the model.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        timeout: float = DEFAULT_TIMEOUT_SECONDS,
        approval_timeout: float | None = None,
        refuse_with: Callable[[str], Exception] | None = None,
    ) -> None:
        self._http = httpx.Client(**_connection(url, key))
        self._routes = BlockingRoutes(self._http, timeout)
        self._guard = Guard(self._routes, approval_timeout, refuse_with)

    compile = _blocking(Routes.compile)
    audit = _blocking(Routes.audit)
    wait = _blocking(Routes.wait)
    report = _blocking(Routes.report)
    scan = _blocking(Routes.scan)
    message = _blocking(Routes.message)
    jwks = _blocking(Routes.jwks)

    def session(self, **options: Unpack[SessionOptions]) -> Session:
        """Begin a conversation with one user, or resume it from `previous_plan_id`. Nothing is sent until a turn."""
        return Session(self.compile, options)

    @overload
    def guard(self, function: Function, /, *, name: str | None = None, ignore: Collection[str] = ()) -> Function: ...
    @overload
    def guard(self, /, *, name: str | None = None, ignore: Collection[str] = ()) -> Callable[[Function], Function]: ...
    def guard(self, function: Any = None, /, *, name: str | None = None, ignore: Collection[str] = ()) -> Any:
        """Guard a tool: audit each call, wait for a human if one is needed, run it, and report its result.

        The tool keeps its name, signature and docstring. It runs only on an `allow`.

        Args:
            function: The tool.
            name: The action to audit. Left out: the function's name.
            ignore: Parameters that the model does not choose, such as `self` or a framework's context.
        """
        if function is None:
            return functools.partial(self.guard, name=name, ignore=ignore)
        tool = Tool(function, name, ignore)
        if inspect.iscoroutinefunction(function):
            raise TypeError(f"{tool.name} is an async function; guard it with AsyncClient")

        @functools.wraps(function)
        def guarded(*args: object, **kwargs: object) -> object:
            permit = _finish(self._guard.admit(tool, args, kwargs))
            try:
                output = function(*args, **kwargs)
            except Exception as error:
                _finish(self._guard.release_error(permit, error))
                raise
            _finish(self._guard.release(permit, output))
            return output

        return guarded

    def close(self) -> None:
        """Close the connections."""
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class BlockingRoutes(Routes):
    def __init__(self, http: httpx.Client, timeout: float) -> None:
        super().__init__(timeout)
        self._http = http

    async def _send(self, method: str, path: str, body: object, timeout: float) -> httpx.Response:
        return self._http.request(method, path, json=body, timeout=timeout)


def _finish(coroutine: Coroutine[Any, Any, T]) -> T:
    try:
        coroutine.send(None)
    except StopIteration as finished:
        return cast("T", finished.value)
    raise RuntimeError("a coroutine of the blocking client was suspended")


def _connection(url: str | None, key: str | None) -> dict[str, Any]:
    # A key read from a file ends in a line break, and httpx's error for that would quote the key.
    key = (key or os.environ.get("INTENTGATE_KEY", "")).strip()
    if not key:
        raise ValueError("no key: pass one, or set INTENTGATE_KEY")
    return {
        "base_url": url or os.environ.get("INTENTGATE_URL") or DEFAULT_URL,
        "headers": {"Authorization": f"Bearer {key}"},
        # Each wait for a human holds a connection, and a cap would queue other calls behind those waits.
        "limits": httpx.Limits(max_connections=None, keepalive_expiry=KEEP_ALIVE_SECONDS),
    }
