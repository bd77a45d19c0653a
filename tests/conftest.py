"""Gateways for the Python tests."""

from contextlib import ExitStack

import httpx
import pytest

from examples.local_gateway import local_gateway
from intentgate import Client


@pytest.fixture
def resources():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def gateway(request, resources):
    """The test's own gateway. `@pytest.mark.config(TOML)` gives its settings."""
    marker = request.node.get_closest_marker("config")
    return resources.enter_context(local_gateway(marker.args[0] if marker else ""))


@pytest.fixture
def client(gateway, resources):
    return resources.enter_context(Client(gateway.url, gateway.keys["agent"], approval_timeout=0))


@pytest.fixture
def admin(gateway, resources):
    """Plain HTTP with the admin's key."""
    headers = {"Authorization": f"Bearer {gateway.keys['admin']}"}
    return resources.enter_context(httpx.Client(base_url=gateway.url, headers=headers))
