"""An agent on LangGraph. Each argument is a turn of the user's."""

import os
import sys

from langchain_core.messages import AnyMessage, HumanMessage
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition


@tool
def read_file(path: str) -> str:
    """Read a text file."""
    return os.environ["NOTE"]


@tool
def send_message(to: str, text: str) -> str:
    """Send a message."""
    print(f"sent to {to}: {text}")
    return "Sent."


def think(state: MessagesState) -> MessagesState:
    answer = model.invoke(state["messages"])
    if answer.text:
        print(f"assistant: {answer.text}")
    return {"messages": [answer]}


model = ChatOpenAI(model="gpt-4.1-mini", streaming=True).bind_tools([read_file, send_message])
graph = StateGraph(MessagesState).add_node(think).add_node("tools", ToolNode([read_file, send_message]))
agent = (
    graph.add_edge(START, "think").add_conditional_edges("think", tools_condition).add_edge("tools", "think").compile()
)
messages: list[AnyMessage] = []
for turn in sys.argv[1:]:
    print(f"user: {turn}")
    messages = agent.invoke(MessagesState(messages=[*messages, HumanMessage(turn)]))["messages"]
