"""The assistant as a LangGraph graph. Its first node asks the gateway where each message goes."""

from typing import NotRequired, TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from pydantic_ai import Agent, ModelMessagesTypeAdapter, Tool

from examples.models import choose_model, definitions
from intentgate import AsyncClient, Turn

from .diary import Diary
from .script import receptionist


class Chat(TypedDict):
    conversation_id: str
    customer_id: str
    text: str
    turn: NotRequired[Turn]
    reply: NotRequired[str]
    # Only what was routed to the agent, so a refused message reaches neither the model nor a plan.
    plan_id: NotRequired[str]
    history: NotRequired[bytes]


def build_graph(gateway: AsyncClient, diary: Diary) -> CompiledStateGraph[Chat]:
    tools = [Tool[None](gateway.guard(diary.list_free_times)), Tool[None](gateway.guard(diary.book_appointment))]
    agent = Agent(choose_model(receptionist), tools=tools, instructions="You book appointments for a clinic.")

    async def guard(state: Chat) -> dict[str, object]:
        turn = await gateway.message(state["conversation_id"], state["text"], customer_id=state["customer_id"])
        return {"turn": turn}

    async def scheduling(state: Chat) -> dict[str, object]:
        session = gateway.session(
            tools=definitions(tools), user=state["customer_id"], previous_plan_id=state.get("plan_id")
        )
        history = ModelMessagesTypeAdapter.validate_json(state.get("history", b"[]"))
        # "Yes, go ahead" asks for a booking only together with the reply that it answers.
        async with session.turn(state["text"], assistant_text=state.get("reply")):
            result = await agent.run(state["text"], message_history=history)
        return {"reply": result.output, "plan_id": session.plan_id, "history": result.all_messages_json()}

    def handoff(state: Chat) -> dict[str, object]:
        # The gateway's `conversation.handoff` event tells the staff, by webhook.
        return {"reply": "I will pass you to a colleague."}

    def gateway_reply(state: Chat) -> dict[str, object]:
        return {"reply": state["turn"]["reply"]}

    graph = StateGraph(Chat)
    graph.add_node("guard", guard)
    graph.add_node("scheduling", scheduling)
    graph.add_node("off_topic", gateway_reply)
    graph.add_node("handoff", handoff)
    graph.add_node("security", gateway_reply)
    graph.add_edge(START, "guard")
    nodes = {"core": "scheduling", "off_topic": "off_topic", "handoff": "handoff", "security": "security"}
    graph.add_conditional_edges("guard", lambda state: nodes[state["turn"]["route"]], list(nodes.values()))
    return graph.compile(checkpointer=InMemorySaver())
