"""Compare the facts that regular expressions give with those from a full parse.

python -m tests.generators.random_sources --count 20000 [--start N]
python -m tests.generators.random_sources --files DIR...
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

from importguard.errors import UnreadableSourceError
from importguard.facts import type_only
from importguard.facts.imports import imports_of
from importguard.facts.lower_statements import module_program
from importguard.facts.runtime import analysis_settings
from importguard.facts.scan import NO_SUSPECTS, SUSPECT_ANNOTATIONS, SUSPECT_CODE
from importguard.facts.scanner import scan_imports
from importguard.sources.decoding import decode
from importguard.syntax.outline import Outline
from importguard.syntax.parsing import parse
from tests.generators.source_generator import generate

KINDS = ("imports", "program", "evaluations", "suspicion", "exception")


def differences(text):
    """The plain path's result and the shortcut's, by kind of fact. None for a source that does not parse."""
    try:
        syntax = parse(text)
    except UnreadableSourceError:
        return None
    try:
        outline, imports = Outline(text), imports_of(syntax)
        evaluations = type_only.evaluations_in(syntax, outline, imports)
        levels = (SUSPECT_ANNOTATIONS if each.in_annotation else SUSPECT_CODE for each in evaluations)
        needed = max(levels, default=NO_SUSPECTS)
        pairs = {
            "imports": (imports, scan_imports(outline)),
            "program": (module_program(outline, imports, syntax), module_program(outline)),
            "evaluations": (evaluations, type_only.evaluations(outline, imports)),
            "suspicion": (needed, min(needed, type_only.suspicion(outline, imports, syntax.has_future_annotations))),
        }
    except Exception as error:
        return {"exception": ("facts", repr(error))}
    return {kind: pair for kind, pair in pairs.items() if pair[0] != pair[1]}


def describe(text, kind):
    """The fewest lines of this source that still differ in this kind of fact, and the difference."""
    lines, size = text.split("\n"), None
    while size != len(lines):
        size = len(lines)
        for length in (32, 8, 5, 4, 3, 2, 1):
            for start in reversed(range(0, len(lines), length if length > 5 else 1)):
                fewer = lines[:start] + lines[start + length :]
                if kind in (differences("\n".join(fewer)) or ()):
                    lines = fewer
    plain, shortcut = differences("\n".join(lines))[kind]
    return "\n".join([f"{kind}: parsed {plain}", f"shortcut {shortcut}", *(f"  | {line}" for line in lines)])


def _real_sources(folders):
    for path in sorted(path for folder in folders for path in folder.rglob("*.py") if path.is_file()):
        try:
            yield path, decode(path.read_bytes())
        except UnreadableSourceError:
            continue


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--count", type=int, default=20000, help="how many sources to generate")
    parser.add_argument("--start", type=int, default=0, help="the first seed")
    parser.add_argument("--files", type=Path, nargs="+", metavar="DIR", help="read the files below these instead")
    parser.add_argument("--show", type=int, default=10, help="how many sources to shrink for each kind of difference")
    options = parser.parse_args()
    generated = ((f"seed {seed}", generate(seed)) for seed in range(options.start, options.start + options.count))
    totals = Counter()
    for label, text in _real_sources(options.files) if options.files else generated:
        with analysis_settings():
            found = differences(text)
            totals.update(["unparsed"] if found is None else ["sources", *found])
            for kind in found or ():
                if totals[kind] <= options.show:
                    print(f"{label}, {describe(text, kind)}\n", flush=True)
    print(f"{totals['sources']} sources compared, {totals['unparsed']} left out because they do not parse")
    print("differences: " + ", ".join(f"{kind} {totals[kind]}" for kind in KINDS))
    return any(totals[kind] for kind in KINDS)


if __name__ == "__main__":
    sys.exit(main())
