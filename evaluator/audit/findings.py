"""What an audit reports."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

Severity = Literal["leak", "warning"]


@dataclass(frozen=True)
class Finding:
    """All of it is plain text, and for organisers alone."""

    kind: str
    severity: Severity
    title: str
    evidence: str
    remedy: str
    columns: tuple[str, ...] = ()  # Those at fault, if any are.

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"columns": list(self.columns)}


@dataclass(frozen=True)
class Report:
    findings: list[Finding]
    notes: list[str]  # What was measured and found harmless, and what could not be looked at.

    @classmethod
    def of(cls, observations: "list[Finding | str]") -> "Report":
        findings = [each for each in observations if isinstance(each, Finding)]
        notes = [each for each in observations if isinstance(each, str)]
        return cls(sorted(findings, key=lambda finding: finding.severity != "leak"), notes)

    @property
    def leaks(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "leak"]

    @property
    def warnings(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "warning"]

    def to_dict(self) -> dict[str, Any]:
        lists = {"leaks": self.leaks, "warnings": self.warnings, "findings": self.findings}
        found = {name: [each.to_dict() for each in findings] for name, findings in lists.items()}
        return found | {"notes": self.notes}
