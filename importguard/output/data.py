"""A report as JSON. Its keys are the fields of the public result types."""

import dataclasses
import json

from importguard.results import Report


def render(report: Report) -> str:
    findings = [dataclasses.asdict(finding) for finding in report.findings]
    document = {"version": 1, "files": report.files, "findings": findings, "notices": report.notices}
    return json.dumps(document, indent=2) + "\n"
