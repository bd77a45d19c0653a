"""Sessions against the real gateway."""

import asyncio

import pytest

from intentgate import AsyncClient, GatewayError, RefusedError

SCHEMA = {"type": "object", "properties": {"order_id": {"type": "string"}}, "required": ["order_id"]}
TOOLS = [{"name": "cancel_order", "description": "Cancel an order.", "inputSchema": SCHEMA}]
DOUBT = "Is it safe to cancel order A-1234?"
QUESTION = "It has not shipped yet. Shall I cancel order A-1234?"


def test_a_yes_grants_what_the_assistant_asked_once(client):
    cancel_order = client.guard(lambda order_id: "cancelled", name="cancel_order")
    session = client.session(tools=TOOLS)
    with session.turn(DOUBT), pytest.raises(RefusedError):
        cancel_order("A-1234")
    with session.turn("Yes, go ahead.", assistant_text=QUESTION):
        with pytest.raises(RefusedError):
            cancel_order("B-9876")
        assert cancel_order("A-1234") == "cancelled"
        with pytest.raises(RefusedError):
            cancel_order("A-1234")


def test_another_client_resumes_a_session_with_its_tools(client, gateway):
    session = client.session(tools=TOOLS)
    with session.turn("Hello") as first:
        pass

    async def resume():
        async with (
            AsyncClient(gateway.url, gateway.keys["agent"]) as other,
            other.session(previous_plan_id=session.plan_id).turn("Cancel order A-1234") as plan,
        ):
            return plan

    later = asyncio.run(resume())
    assert later["session_id"] == first["session_id"]
    assert [node["tool_name"] for node in later["nodes"]] == ["cancel_order"]


@pytest.mark.config('[[policy.rules]]\nid = "not-ana"\nwhen = \'user == "ana"\'\nthen = "deny"')
def test_every_turn_names_the_user(client):
    session = client.session(user="ana", workspace="/srv/shop")
    for _ in range(2):
        with session.turn("Read notes.txt") as plan:
            assert client.audit("read_file", {"path": "notes.txt"}, plan_id=plan["plan_id"])["rule"] == "not-ana"


def test_a_session_that_the_gateway_does_not_know_is_not_begun_anew(client):
    session = client.session(previous_plan_id="plan_gone")
    with pytest.raises(GatewayError) as raised, session.turn("Yes"):
        pytest.fail("the turn ran")
    assert (raised.value.status, session.plan_id) == (404, "plan_gone")
