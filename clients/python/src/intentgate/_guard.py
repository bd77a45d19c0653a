"""What happens before and after a guarded tool runs."""

import hashlib
import inspect
import logging
import threading
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

from ._answers import Decision
from ._canonical import canonical
from ._context import PlanFinder
from ._errors import GatewayError, IntentgateError, RefusedError, WithheldError
from ._frameworks import PAUSES, RETRIES, is_one_of, is_spread
from ._routes import Routes, exact_json

MAX_OPEN_APPROVALS = 1000
SPENT_APPROVAL_RULES = frozenset({"approval_consumed", "approval_expired", "approval_unknown"})

logger = logging.getLogger("intentgate")


class Tool:
    """A function as the gateway sees it: an action, and its arguments as a payload."""

    def __init__(self, function: Callable[..., object], name: str | None, ignore: Collection[str]) -> None:
        self.name = name or function.__name__
        self._function = function
        self._signature = inspect.signature(function)
        self._ignore = frozenset(ignore)
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError(f"{self.name} is a generator, whose output cannot be reported before it is read")
        if unknown := self._ignore - self._signature.parameters.keys():
            raise TypeError(f"ignore: {self.name} has no parameter {sorted(unknown)}")

    def payload(self, args: tuple[object, ...], kwargs: Mapping[str, object]) -> Any:
        bound = self._signature.bind(*args, **kwargs)
        # A default steers the call as much as a given value does.
        bound.apply_defaults()
        named: dict[str, object] = {}
        extra: dict[str, object] = {}
        for name, value in bound.arguments.items():
            if name in self._ignore:
                continue
            if self._signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD:
                extra = value
            else:
                named[name] = value
        if spread := self._spread_parameter(named):
            return self._argument(spread, named[spread])
        # `dict` refuses a name that is in both, so one value cannot hide behind another.
        return {name: self._argument(name, value) for name, value in dict(**named, **extra).items()}

    def _spread_parameter(self, values: Mapping[str, object]) -> str | None:
        match [parameter for name, parameter in self._signature.parameters.items() if name not in self._ignore]:
            case [only] if only.kind not in (only.VAR_POSITIONAL, only.VAR_KEYWORD):
                return only.name if is_spread(self._function, only, values[only.name]) else None
        return None

    def _argument(self, name: str, value: object) -> Any:
        try:
            return exact_json(value)
        except ValueError as error:
            hint = f"if the model does not choose it, pass ignore=[{name!r}] to guard"
            raise TypeError(f"the argument {name} of {self.name} is not JSON; {hint}") from error


@dataclass(frozen=True)
class Permit:
    """An allowed call."""

    action: str
    plan_id: str | None
    decision: Decision


class Guard:
    """Admits calls, and reports their results."""

    def __init__(
        self, routes: Routes, approval_timeout: float | None, refuse_with: Callable[[str], Exception] | None
    ) -> None:
        self._routes = routes
        self._approval_timeout = approval_timeout
        self._refuse_with = refuse_with
        self._open_approvals = OpenApprovals()
        self._plans = PlanFinder()

    async def admit(self, tool: Tool, args: tuple[object, ...], kwargs: Mapping[str, object]) -> Permit:
        """Return only if the gateway allows the call."""
        plan_id = self._plans.plan_id(tool.name)

        async def audit(approval_id: str | None) -> Decision:
            # Read anew each time: an argument that changed during the wait must not pass as the approved one.
            payload = tool.payload(args, kwargs)
            return await self._routes.audit(tool.name, payload, plan_id=plan_id, approval_id=approval_id)

        call = hashlib.sha256(canonical([tool.name, plan_id, tool.payload(args, kwargs)]).encode()).digest()
        earlier = self._open_approvals.take(call)
        decision = await audit(earlier)
        if earlier and decision.get("rule") in SPENT_APPROVAL_RULES:
            decision = await audit(None)
        if approval_id := _awaited_approval(decision):
            logger.info("%s waits for approval %s", tool.name, approval_id)
            approval = await self._routes.wait(approval_id, timeout=self._approval_timeout)
            if approval.get("status") == "pending":
                self._open_approvals.keep(call, approval_id)
            else:
                decision = await audit(approval_id)
        if decision.get("decision") != "allow":
            self._refuse(_refusal(tool.name, decision))
        return Permit(tool.name, plan_id, decision)

    async def release(self, permit: Permit, output: object) -> None:
        """Return only if the model may read the call's result."""
        await self._report(permit, output, output)

    async def release_error(self, permit: Permit, error: Exception) -> None:
        """Return only if the tool's exception may go on to the framework."""
        is_pause = is_one_of(error, PAUSES)
        # A pause's text is for a person, and would read as an order to the model.
        text = type(error).__name__ if is_pause else f"{type(error).__name__}: {error}"
        await self._report(permit, error, text, is_error=True, not_run=is_pause or is_one_of(error, RETRIES))

    async def _report(self, permit: Permit, output: object, reported: object, **flags: bool) -> None:
        if permit.plan_id is None:
            return
        try:
            scan = await self._routes.report(permit.plan_id, permit.decision["audit_id"], reported, **flags)
        except (GatewayError, TypeError, ValueError) as error:
            self._withhold(permit, output, f"it could not be reported ({error})")
        else:
            if scan.get("flagged") is not False and scan.get("withhold") is not False:
                self._withhold(permit, output, "screening flagged it as an injection")

    def _withhold(self, permit: Permit, output: object, cause: str) -> None:
        # Only a gateway in monitor mode says what it would decide, and that mode must change nothing for the agent.
        if "would_decide" in permit.decision:
            logger.warning("the output of %s would be withheld: %s", permit.action, cause)
            return
        error = WithheldError(f"{permit.action} ran, but its output is withheld: {cause}.")
        error.output = output
        self._refuse(error)

    def _refuse(self, error: IntentgateError) -> NoReturn:
        if self._refuse_with is None:
            raise error
        raise self._refuse_with(str(error)) from error


class OpenApprovals:
    """The approvals that calls stopped waiting for, so that the same call made later can redeem its own."""

    def __init__(self) -> None:
        self._by_call: dict[bytes, str] = {}
        self._lock = threading.Lock()

    def keep(self, call: bytes, approval_id: str) -> None:
        with self._lock:
            self._by_call[call] = approval_id
            if len(self._by_call) > MAX_OPEN_APPROVALS:
                del self._by_call[next(iter(self._by_call))]

    def take(self, call: bytes) -> str | None:
        with self._lock:
            return self._by_call.pop(call, None)


def _awaited_approval(decision: Decision) -> str | None:
    ticket = decision.get("approval")
    return ticket["id"] if ticket and decision.get("decision") == "approval_required" else None


def _refusal(action: str, decision: Decision) -> RefusedError:
    match decision.get("decision"):
        case "deny":
            message = f"{action} was denied. {decision.get('reason')}"
        case "approval_required":
            message = f"{action} did not run: it awaits a human's approval. {decision.get('reason')}"
        case unknown:
            message = f"{action} did not run: the gateway's decision {unknown!r} is unknown to this client."
    error = RefusedError(message)
    error.decision = decision
    return error
