"""The outcome of evaluating one file."""

from dataclasses import dataclass, field
from typing import Any, Literal

Status = Literal["scored", "rejected", "invalid"]


@dataclass(frozen=True)
class CheckResult:
    value: float
    limit: float
    passed: bool
    p_value: float | None = None

    def to_dict(self) -> dict[str, Any]:
        verdict = {"value": self.value, "limit": self.limit, "passed": self.passed}
        return verdict if self.p_value is None else verdict | {"p_value": self.p_value}


@dataclass(frozen=True)
class Result:
    """Scores are filled in for rejected files too; whoever shows a result hides them.

    `errors`, `notes` and `diagnostics["open"]` are safe to show before unblinding.
    """

    status: Status
    public: float | None = None
    private: float | None = None
    public_error: float | None = None
    private_error: float | None = None
    checks: dict[str, CheckResult] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    thresholds: tuple[float, ...] | None = None
    fingerprint: str = ""
    diagnostics: dict[str, dict[str, Any]] = field(
        default_factory=lambda: {"open": {}, "sealed": {}}
    )

    def to_dict(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "public": self.public,
            "private": self.private,
            "public_error": self.public_error,
            "private_error": self.private_error,
            "checks": {name: check.to_dict() for name, check in self.checks.items()},
            "errors": list(self.errors),
            "notes": list(self.notes),
        }
