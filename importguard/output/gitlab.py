"""GitLab's code quality report."""

import json
from collections import Counter

from importguard.results import Finding, Report

_SEVERITIES = {"error": "critical", "warning": "minor"}


def render(report: Report) -> str:
    """A JSON array with one issue per finding."""
    issues = []
    seen: Counter[str] = Counter()
    for finding in report.findings:
        # GitLab shows one issue per fingerprint. Numbering repeats, unlike adding the line, survives edits above.
        seen[finding.fingerprint] += 1
        occurrence = seen[finding.fingerprint]
        issues.append(_issue(finding, finding.fingerprint + (f"-{occurrence}" if occurrence > 1 else "")))
    return json.dumps(issues, indent=2) + "\n"


def _issue(finding: Finding, fingerprint: str) -> dict[str, object]:
    route = finding.crashes[0].route if finding.crashes else finding.route
    return {
        "description": _encodable(f"{finding.code} {finding.message}" + (f": {route}" if route else "")),
        "check_name": finding.code,
        "fingerprint": fingerprint,
        "severity": _SEVERITIES[finding.severity],
        "location": {"path": _encodable(finding.path), "lines": {"begin": max(finding.line, 1)}},
    }


def _encodable(text: str) -> str:
    """Spell out the lone surrogates of undecodable file names, which strict JSON readers refuse."""
    return text.encode("utf-8", "backslashreplace").decode()
