"""The gateway's answers.

They stay plain dictionaries, so a field that a later gateway adds is kept, and a plan's signature still holds.
"""

from typing import Any, Literal, NotRequired, TypedDict


class Finding(TypedDict):
    """A rule of screening, and the characters that it matched."""

    rule: str
    start: int
    end: int


class Node(TypedDict):
    """One call of a plan."""

    node_id: str
    tool_name: str
    parameters: dict[str, Any]
    dependencies: list[str]
    timeout_ms: int
    idempotent: bool
    status: str
    node_hash: str


class Plan(TypedDict):
    """What a prompt allows. Any change to it breaks its signature."""

    plan_id: str
    session_id: str
    expires_at: str
    status: Literal["compiled", "unsure", "needs_input", "no_match", "blocked"]
    raw_prompt: str
    intent_type: str
    strict: bool
    nodes: list[Node]
    total_nodes: int
    execution_stages: list[list[str]]
    missing: list[dict[str, str]]
    findings: list[Finding]
    merkle_root: str
    key_id: str
    signature: str


class Ticket(TypedDict):
    """The approval that a call waits for."""

    id: str
    expires_at: str


class Decision(TypedDict):
    """The answer to an audited call. Only `allow` lets it run."""

    decision: Literal["allow", "deny", "approval_required"]
    layer: str
    rule: str
    reason: str
    audit_id: str
    policy_digest: str
    node_id: NotRequired[str]
    approval: NotRequired[Ticket]
    would_decide: NotRequired[str]


class Approval(TypedDict):
    """A request for a human's decision."""

    id: str
    status: Literal["pending", "approved", "denied", "expired", "consumed"]
    action: str
    payload: Any
    reason: str
    expires_at: str
    decided_by: NotRequired[str]
    comment: NotRequired[str]
    scope: NotRequired[Literal["session", "call"]]
    session_ended: NotRequired[bool]


class OutputScan(TypedDict):
    """What screening made of a tool's output."""

    flagged: bool
    withhold: NotRequired[bool]
    findings: list[Finding]


class Scan(OutputScan):
    """What screening made of a text. `text` has no hidden characters."""

    score: float
    text: str


class Turn(TypedDict):
    """What to do with a customer's message."""

    intent_type: str
    security_flag: Literal["none", "potential_injection", "inappropriate"]
    off_topic_count: int
    route: Literal["core", "off_topic", "handoff", "security"]
    reply: NotRequired[str]
    ended: bool


class Jwks(TypedDict):
    """The gateway's public keys."""

    keys: list[dict[str, str]]
