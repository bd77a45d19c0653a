"""Put an agent's tools behind an intentgate gateway.

    gateway = Client()

    @gateway.guard
    def send_email(to: str, body: str) -> str: ...

    with use_plan(gateway.compile(prompt, tools=definitions)):
        run_agent(prompt)

Only the names in `__all__` are public.
"""

from ._answers import Approval, Decision, Finding, Jwks, Node, OutputScan, Plan, Scan, Turn
from ._clients import AsyncClient, Client
from ._errors import GatewayError, IntentgateError, InvalidPlanError, RefusedError, WithheldError
from ._guard import use_plan
from ._verify import verify_plan

__all__ = [
    "Approval",
    "AsyncClient",
    "Client",
    "Decision",
    "Finding",
    "GatewayError",
    "IntentgateError",
    "InvalidPlanError",
    "Jwks",
    "Node",
    "OutputScan",
    "Plan",
    "RefusedError",
    "Scan",
    "Turn",
    "WithheldError",
    "use_plan",
    "verify_plan",
]
