"""IG006: an ignore comment or `ignore-imports` entry that hides nothing. It runs after every other rule."""

from collections.abc import Iterator

from importguard.catalog import RULES
from importguard.results import Finding
from importguard.rules.context import Context
from importguard.rules.ignores import CYCLE_CODES


def check(context: Context) -> Iterator[Finding]:
    config, ignores = context.snapshot.config, context.ignores
    for module in context.chosen_modules:
        for directive in module.scan.directives:
            if directive.codes is None or not module.path:
                continue
            unknown = [code for code in directive.codes if code not in RULES]
            if (module, directive.line) in ignores.used_comments and not unknown:
                continue
            # A rule that did not run may be what the comment is for.
            if any(
                not config.enables(code) and code not in CYCLE_CODES
                for code in directive.codes or RULES
                if code in RULES
            ):
                continue
            message = (
                f"this ignore comment names no rule: {', '.join(unknown)}"
                if unknown
                else "this ignore comment hides nothing"
            )
            subject = context.snapshot.source_line(module, directive.line).strip()
            if "IG006" not in directive.codes and not context.known.has_problem("IG006", module.path, subject):
                yield context.finding(
                    "IG006",
                    f"IG006 {module.path} {subject}",
                    module.path,
                    directive.line,
                    directive.column,
                    message,
                    notes=("Name a rule as in `ignore[IG002]`, or remove it." if unknown else "Remove it.",),
                )
    for entry, line in zip(config.ignore_imports, config.ignore_import_lines, strict=True):
        if entry not in ignores.used_entries:
            message = f"the ignore-imports entry `{entry}` matches no import of a cycle"
            yield from context.report("IG006", config.ignore_imports_path, entry, line, 1, message, "Remove it.")
