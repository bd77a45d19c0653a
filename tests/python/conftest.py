"""Fixtures for the tests of the client and the manual."""

import asyncio
import functools
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from examples.local_gateway import ROOT
from intentgate import AsyncClient, Client

PATIENCE_SECONDS = 20


@pytest.fixture(params=["blocking", "async"])
def guard_at(request, resources):
    """Takes a client's arguments, and gives a decorator whose tools are called alike for both clients."""

    def blocking(*args, **options):
        return resources.enter_context(Client(*args, **options)).guard

    def asynchronous(*args, **options):
        loop, client = resources.enter_context(BackgroundLoop()), AsyncClient(*args, **options)
        resources.callback(lambda: loop.run(client.close()))

        def guard(function, **settings):
            @functools.wraps(function)
            async def tool(*args, **kwargs):
                return function(*args, **kwargs)

            guarded = client.guard(tool, **settings)
            return lambda *args, **kwargs: loop.run(guarded(*args, **kwargs))

        return guard

    return blocking if request.param == "blocking" else asynchronous


class BackgroundLoop:
    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()


@pytest.fixture(scope="session")
def manual_block():
    """Finds the one code block of docs/integrating.md that holds some text."""
    manual = (ROOT / "docs/integrating.md").read_text(encoding="utf-8")

    def find(text):
        (block,) = [block for block in re.findall(r"```\w+\n(.*?)```", manual, re.DOTALL) if text in block]
        return block

    return find


@pytest.fixture
def background(resources):
    return resources.enter_context(ThreadPoolExecutor())


@pytest.fixture
def approver(admin):
    return Approver(admin)


class Approver:
    def __init__(self, http):
        self._http = http

    def pending(self):
        """The only pending approval, once there is one."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (approvals := self._http.get("/approvals?status=pending").json()["approvals"]):
            assert time.monotonic() < deadline, "no approval was asked for"
            time.sleep(0.01)
        (approval,) = approvals
        return approval

    def decide(self, decision):
        self._http.post(f"/approvals/{self.pending()['id']}", json={"decision": decision}).raise_for_status()
