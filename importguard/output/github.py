"""GitHub Actions workflow commands, which become annotations on a pull request."""

from importguard.results import Finding, Report

_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def render(report: Report) -> str:
    """One line per finding."""
    commands = "".join(_command(finding) for finding in report.findings)
    return commands.encode("utf-8", "backslashreplace").decode()  # Lone surrogates cannot be printed.


def _command(finding: Finding) -> str:
    properties = {
        "file": finding.path,
        "line": str(max(finding.line, 1)),
        "col": str(max(finding.column, 1)),
        "title": f"importguard {finding.code} {finding.name}",
    }
    header = ",".join(f"{key}={value.translate(_PROPERTY_ESCAPES)}" for key, value in properties.items())
    return f"::{finding.severity} {header}::{_message(finding).translate(_MESSAGE_ESCAPES)}\n"


def _message(finding: Finding) -> str:
    # The job's log shows the message without its properties, so the location is repeated.
    lines = [f"{finding.path}:{finding.line}: {finding.message}"]
    if crashes := finding.crashes or finding.swallowed:
        lines += [crashes[0].route, f"{crashes[0].error}: {crashes[0].detail}"]
    else:
        lines.append(finding.route)
    return "\n".join(filter(None, (*lines, *finding.notes)))
