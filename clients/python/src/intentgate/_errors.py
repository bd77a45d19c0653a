"""What this package raises."""

from ._answers import Decision


class IntentgateError(Exception):
    """The base of every error of this package."""


class GatewayError(IntentgateError):
    """The gateway gave no usable answer. `status` is the HTTP status, or None if it was not reached."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class LostPlanError(IntentgateError):
    """A guarded tool did not run, because the plan that it belongs to cannot be known."""


class RefusedError(IntentgateError):
    """A guarded tool did not run, because `decision` was not `allow`."""

    decision: Decision


class WithheldError(IntentgateError):
    """A guarded tool ran, but its `output` holds an injection, or the gateway could not be told of it."""

    output: object


class InvalidPlanError(IntentgateError):
    """A plan is not as the gateway signed it."""
