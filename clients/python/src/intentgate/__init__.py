"""Put an agent's tools behind an intentgate gateway.

    gateway = Client()

    @gateway.guard
    def send_email(to: str, body: str) -> str: ...

    session = gateway.session(tools=definitions)
    with session.turn(prompt, assistant_text=last_reply):
        run_agent(prompt)

Only the names in `__all__` are public.
"""

from ._answers import Approval, Decision, Finding, Jwks, Node, OutputScan, Plan, Scan, Turn
from ._clients import AsyncClient, Client
from ._context import carry_plan, use_plan
from ._errors import GatewayError, IntentgateError, InvalidPlanError, LostPlanError, RefusedError, WithheldError
from ._sessions import AsyncSession, Session
from ._verify import verify_plan

__all__ = [
    "Approval",
    "AsyncClient",
    "AsyncSession",
    "Client",
    "Decision",
    "Finding",
    "GatewayError",
    "IntentgateError",
    "InvalidPlanError",
    "Jwks",
    "LostPlanError",
    "Node",
    "OutputScan",
    "Plan",
    "RefusedError",
    "Scan",
    "Session",
    "Turn",
    "WithheldError",
    "carry_plan",
    "use_plan",
    "verify_plan",
]
