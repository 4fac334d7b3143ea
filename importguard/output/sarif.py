"""SARIF 2.1.0, for code scanning services and editors. Section numbers are those of the OASIS standard."""

import json
import re
from typing import Any
from urllib.parse import quote

import importguard
from importguard.catalog import RULES, Rule
from importguard.output.text import frames_of
from importguard.results import Crash, Cut, Finding, Frame, Report

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_BASE_ID = "%SRCROOT%"

_Object = dict[str, Any]


def render(report: Report) -> str:
    """One run with one result per finding."""
    driver = {
        "name": "importguard",
        "version": importguard.__version__,
        "rules": [_rule(rule) for rule in RULES.values()],
    }
    notifications = [{"level": "note", "message": _message(notice)} for notice in report.notices]
    run = {
        "tool": {"driver": driver},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "originalUriBaseIds": {_BASE_ID: {"description": _message("The top of the repository.")}},
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding) for finding in report.findings],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(rule: Rule) -> _Object:
    page = _double_braces(rule.page())
    return {
        "id": rule.code,
        "name": rule.name,
        "shortDescription": _message(rule.summary),
        "fullDescription": _message(rule.summary),
        "help": {"text": page, "markdown": page},
        "defaultConfiguration": {"level": rule.severity},
    }


def _result(finding: Finding) -> _Object:
    route = finding.crashes[0].route if finding.crashes else finding.route
    location = _location(finding.path, finding.line)
    location["physicalLocation"]["region"]["startColumn"] = max(finding.column, 1)
    result = {
        "ruleId": finding.code,
        "ruleIndex": list(RULES).index(finding.code),
        "level": finding.severity,
        "message": _message("\n".join(filter(None, (finding.message, route, *finding.notes))), finding.cuts),
        "locations": [location],
        # GitHub tracks an alert by the second key alone.
        "partialFingerprints": {
            "importguard/v1": finding.fingerprint,
            "primaryLocationLineHash": f"{finding.fingerprint}:1",
        },
    }
    if flows := _code_flows(finding):
        result["codeFlows"] = flows
    if finding.cuts:
        result["relatedLocations"] = [
            {"id": number, **_location(cut.path, cut.line, cut.advice)} for number, cut in enumerate(finding.cuts, 1)
        ]
    return result


def _code_flows(finding: Finding) -> list[_Object]:
    flows = [_crash_flow(crash, "raises") for crash in finding.crashes if crash.chain]
    if not flows and finding.cycle:
        flows.append(_flow(f"Import cycle: {finding.route}", finding.cycle))
    return flows + [_crash_flow(crash, "raises and swallows") for crash in finding.swallowed if crash.chain]


def _crash_flow(crash: Crash, verb: str) -> _Object:
    error = f"{crash.error}: {crash.detail}"
    trigger = f"Importing {crash.entry} first" if crash.entry else crash.trigger
    return _flow(f"{trigger} {verb} {error}", frames_of(crash), error)


def _flow(title: str, frames: tuple[Frame, ...], error: str = "") -> _Object:
    texts = [f"{frame.module}: {frame.source}" if frame.source else frame.module for frame in frames]
    if error:
        texts[-1] += f"\n{error}"
    steps = [{"location": _location(frame.path, frame.line, text)} for frame, text in zip(frames, texts, strict=True)]
    return {"message": _message(title), "threadFlows": [{"locations": steps}]}


def _location(path: str, line: int, text: str = "") -> _Object:
    artifact = {"uri": _uri(path), "uriBaseId": _BASE_ID}
    location: _Object = {"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": max(line, 1)}}}
    if text:
        location["message"] = _message(text)
    return location


def _uri(path: str) -> str:
    try:
        return quote(path, errors="surrogateescape")  # The original bytes of an undecodable POSIX name.
    except UnicodeEncodeError:
        return quote(path, errors="surrogatepass")  # Windows names may hold any lone surrogate.


def _message(text: str, related: tuple[Cut, ...] = ()) -> _Object:
    """A message in which no text reads as a placeholder or a link. GitHub shows only the locations that it links."""
    # Brackets need no escape outside links (3.11.6), and viewers would show the backslashes.
    if "](" in text:
        text = _escape_brackets(text)
    if related:
        places = (_escape_brackets(f"{cut.path}:{cut.line}") for cut in related)
        text += "\nImports to remove: " + ", ".join(f"[{place}]({number})" for number, place in enumerate(places, 1))
    # Strict JSON readers refuse lone surrogates.
    return {"text": _double_braces(text.encode("utf-8", "backslashreplace").decode())}


def _escape_brackets(text: str) -> str:
    return re.sub(r"[\\\[\]]", r"\\\g<0>", text)


def _double_braces(text: str) -> str:
    """Single braces delimit placeholders (3.11.5)."""
    return text.replace("{", "{{").replace("}", "}}")
