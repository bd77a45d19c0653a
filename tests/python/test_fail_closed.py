"""Whatever goes wrong with the gateway, a guarded tool does not run."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from intentgate import GatewayError, RefusedError

ALLOW = b'{"decision": "allow", "audit_id": "aud_1"}'


def get_time():
    pytest.fail("the tool ran")


@pytest.fixture
def broken_gateway(resources):
    """Takes a status and a body, and gives the address of a server that always answers so. No status: it hangs."""

    def start(status, body):
        over = threading.Event()

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                self.rfile.read(int(self.headers["Content-Length"]))
                if status is None:
                    over.wait()
                    return
                self.send_response(status)
                self.end_headers()
                self.wfile.write(body)

        server = resources.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        resources.callback(server.shutdown)
        resources.callback(over.set)
        return f"http://127.0.0.1:{server.server_port}"

    return start


@pytest.mark.parametrize(
    ("status", "body", "error"),
    [
        (500, ALLOW, GatewayError),
        (503, b'{"detail": "the store is down"}', GatewayError),
        (502, b"<h1>Bad Gateway</h1>", GatewayError),
        (307, ALLOW, GatewayError),
        (200, b"", GatewayError),
        (200, b'"allow"', GatewayError),
        (200, b"{}", RefusedError),
        (200, b'{"decision": "ALLOW"}', RefusedError),
        (200, b'{"decision": "allow_with_conditions"}', RefusedError),
        (200, b'{"decision": "approval_required"}', RefusedError),
    ],
)
def test_an_answer_that_is_no_plain_allow_runs_nothing(guard_at, broken_gateway, status, body, error):
    with pytest.raises(error):
        guard_at(broken_gateway(status, body), "key")(get_time)()


def test_a_gateway_that_hangs_runs_nothing(guard_at, broken_gateway):
    with pytest.raises(GatewayError, match="Timeout"):
        guard_at(broken_gateway(None, b""), "key", timeout=0.1)(get_time)()


def test_a_gateway_that_is_down_runs_nothing(guard_at, gateway):
    gateway.stop()
    with pytest.raises(GatewayError, match="cannot be reached") as raised:
        guard_at(gateway.url, gateway.keys["agent"])(get_time)()
    assert raised.value.status is None


def test_a_key_of_another_role_runs_nothing(guard_at, gateway):
    with pytest.raises(GatewayError, match="403"):
        guard_at(gateway.url, gateway.keys["approver"])(get_time)()
