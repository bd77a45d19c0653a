"""Checks a plan with nothing but public keys."""

import base64
import hashlib

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from ._answers import Jwks, Plan
from ._canonical import canonical
from ._errors import InvalidPlanError


def verify_plan(plan: Plan, jwks: Jwks) -> None:
    """Raise `InvalidPlanError` unless the plan is exactly as a key of `jwks` signed it.

    No request is made. A genuine plan may still be blocked or expired: see its `status` and `expires_at`.
    """
    try:
        _check_hashes(plan)
        _check_signature(plan, jwks)
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
        raise InvalidPlanError(f"the plan or the key set is malformed: {error!r}") from error


def _check_hashes(plan: Plan) -> None:
    nodes = sorted(plan["nodes"], key=lambda node: node["node_id"])
    for node in nodes:
        if node["node_hash"] != _sha256(f"{node['node_id']}:{node['tool_name']}:{canonical(node['parameters'])}"):
            raise InvalidPlanError(f"node_hash: the node {node['node_id']!r} does not match its hash")
    if plan["merkle_root"] != _sha256(":".join(node["node_hash"] for node in nodes) or "empty_plan"):
        raise InvalidPlanError("merkle_root: the nodes do not match it")


def _check_signature(plan: Plan, jwks: Jwks) -> None:
    keys = {key.get("kid"): key["x"] for key in jwks["keys"] if key.get("crv") == "Ed25519"}
    if plan["key_id"] not in keys:
        raise InvalidPlanError(f"signature: no known key has the id {plan['key_id']!r}")
    key = Ed25519PublicKey.from_public_bytes(_from_base64url(keys[plan["key_id"]]))
    signed = canonical({name: value for name, value in plan.items() if name != "signature"})
    try:
        key.verify(_from_base64url(plan["signature"]), signed.encode())
    except InvalidSignature:
        raise InvalidPlanError("signature: it does not match the plan") from None


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _from_base64url(text: str) -> bytes:
    decoded = base64.urlsafe_b64decode(text + "==")
    # Python skips stray characters, which would let a changed `signature` pass.
    if base64.urlsafe_b64encode(decoded).decode().rstrip("=") != text:
        raise ValueError("not base64url without padding")
    return decoded
