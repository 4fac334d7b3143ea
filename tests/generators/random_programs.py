"""Random programs with import cycles, and what each entry does in real CPython before and after `fix`.

Run `python -m tests.generators.random_programs --count 500` for a larger batch than the tests take.
"""

import argparse
import json
import random
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from tests.fixing import FUTURE, changed, fix, output_of, snapshot
from tests.support import module_names, write_project

PROBE = """
import importlib, json, os, sys
for entry in {entries!r}:
    if not (child := os.fork()):
        try:
            module = importlib.import_module(entry)
        except BaseException:
            os._exit(0)
        seen = []
        for name in sorted(each for each in {names!r}.get(entry, ())):
            try:
                seen.append([name, str(getattr(module, name)(2))])
            except Exception as error:
                seen.append([name, "NameError" if isinstance(error, NameError) else None])
        print(json.dumps([entry, seen]), flush=True)
        os._exit(0)
    os.waitpid(child, 0)
"""
PATHS = ["app/a.py", "app/b.py", "app/c.py", "app/sub/d.py", "app/sub/e.py", "app/sub/__init__.py", "app/other/f.py"]


class Program(NamedTuple):
    files: dict
    functions: dict
    """The names that the probe calls, by module."""


def generate(seed):
    rng = random.Random(seed)
    paths = rng.sample(PATHS, rng.randint(2, 6))
    names = {path: module_names([path])[0] for path in paths}
    stems = {path: name.rpartition(".")[2] for path, name in names.items()}
    files = {
        "app/__init__.py": "",
        "app/sub/__init__.py": "",
        "app/other/__init__.py": "",
        "app/book.py": "SEEN = []\n",
    }
    offered = [path for path in paths if path.startswith("app/sub/") and "__init__" not in path and rng.random() < 0.7]
    functions = {}
    # Late imports and whole modules make cycles that work, where there is behaviour to keep.
    ease = rng.choice([0.1, 0.5, 0.8])
    for path in paths:
        own, imports, body = stems[path], [], _definitions(rng, stems[path])
        for number, other in enumerate(
            rng.sample([each for each in paths if each != path], rng.randint(1, min(2, len(paths) - 1)))
        ):
            source = "app.sub" if other in offered and "__init__" not in path and rng.random() < 0.6 else names[other]
            symbol = rng.choice(["Kind_", "make_", "VALUE_"]) + stems[other]
            statement, spelled = _import(rng, source, symbol, number, ease)
            imports.append(statement)
            body += [_use(rng, f"{own}{number}{turn}", symbol, spelled) for turn in range(rng.choice([0, 1, 1, 1, 2]))]
        if rng.random() < 0.2:
            imports.insert(0, "from app.book import SEEN")
            body.append(rng.choice([f"SEEN.append('{own}')", f"def use_book_{own}(depth):\n    return sorted(SEEN)"]))
        if rng.random() < ease:
            body.insert(rng.choice([1, 3, 3, 3]), "\n".join(imports))
            imports = []
        text = "\n".join(imports) + "\n\n\n" + "\n\n\n".join(body) + "\n"
        files[path] = (FUTURE if rng.random() < 0.4 else "") + text
        functions[names[path]] = [
            line[4:].partition("(")[0] for line in text.splitlines() if line.startswith("def use_")
        ]
    exports = "".join(
        f"from {names[each]} import Kind_{stems[each]}, VALUE_{stems[each]}, make_{stems[each]}\n" for each in offered
    )
    files["app/sub/__init__.py"] += exports
    return Program(files, functions)


def _definitions(rng, own):
    parts = [
        f"VALUE_{own} = '{own}'",
        f"class Kind_{own}:\n    label = '{own}'",
        f"def make_{own}(depth):\n    return VALUE_{own}",
    ]
    changes = [
        f"VALUE_{own} = '{own}, later'",
        f"def use_change_{own}(depth):\n    global VALUE_{own}\n    VALUE_{own} = 'changed'",
        f"Kind_{own}.label = 'relabelled'",
    ]
    return parts + ([rng.choice(changes)] if rng.random() < 0.25 else [])


def _import(rng, source, symbol, number, ease):
    package, _, stem = source.rpartition(".")
    return rng.choice(
        [
            *[(f"from {source} import {symbol}", symbol)] * round(5 - 5 * ease),
            (f"from {source} import {symbol} as taken{number}  # note {number}", f"taken{number}"),
            (f"import {source}", f"{source}.{symbol}"),
            (f"from {package} import {stem}", f"{stem}.{symbol}"),
        ]
    )


def _use(rng, tag, symbol, spelled):
    value = f"{spelled}.label" if symbol[0] == "K" else f"{spelled}(0)" if symbol[0] == "m" else spelled
    uses = [
        *[f"def use_{tag}(depth):\n    return {value}"] * 3,
        f"def use_{tag}(depth):\n    '''Its docstring.'''\n    return [(lambda: {value})() for _ in range(depth)]",
        f"def use_{tag}(depth, given={value}):\n    return given",
        f"EARLY_{tag} = {value}\n\n\ndef use_{tag}(depth):\n    return EARLY_{tag}",
        f"def use_{tag}(depth):\n    return {value}\n\n\nRESULT_{tag} = use_{tag}(0)",
        f"class Box_{tag}:\n    def get(self): return {value}\n\n\ndef use_{tag}(depth):\n    return Box_{tag}().get()",
    ]
    if symbol[0] == "K":
        uses += [
            f"def use_{tag}(depth, hint: {spelled} = None):\n    return depth",
            f"def use_{tag}(depth) -> {spelled}:\n    return {value}",
            f"class Child_{tag}({spelled}):\n    pass\n\n\ndef use_{tag}(depth):\n    return Child_{tag}.label",
        ]
    return rng.choice(uses)


def behaviour(root, program, python=sys.executable, libraries=()):
    """For each entry that imports, what its functions return; None for one that raises."""
    probe = PROBE.format(entries=module_names(program.files), names=program.functions)
    printed = output_of(root, probe, python=python, warm_with=("importlib", "json", "typing", *libraries))
    return {entry: dict(seen) for entry, seen in map(json.loads, printed.splitlines())}


class Trial(NamedTuple):
    faults: list
    crashed: int
    still_crash: int


def trial(root, seed, *arguments, python=sys.executable):
    program = generate(seed)
    write_project(root, program.files)
    before = behaviour(root, program, python)
    done = fix(root, *arguments)
    faults = [done.err] if done.status == 2 else []
    after, fixed = behaviour(root, program, python), snapshot(root)
    for entry, results in before.items():
        if entry not in after:
            faults.append(f"{entry} no longer imports")
        else:
            differing = (name for name, result in results.items() if result not in (None, after[entry][name]))
            faults += [f"{entry}.{name} gave {results[name]}, and now {after[entry][name]}" for name in differing]
    faults += [
        f"{entry}.{name} lacks a name"
        for entry in after
        for name, result in after[entry].items()
        if result == "NameError"
    ]
    fix(root, *arguments)
    faults += [f"a second run changes {name}" for name in changed(fixed, root)]
    entries = len(module_names(program.files))
    return Trial(faults, entries - len(before), entries - len(after))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--python", default=sys.executable)
    options, flags = parser.parse_known_args()
    crashing = repaired = 0
    for seed in range(options.first, options.first + options.count):
        with tempfile.TemporaryDirectory() as folder:
            found = trial(Path(folder), seed, "--remedies", "all", *flags, python=options.python)
        crashing, repaired = crashing + bool(found.crashed), repaired + bool(found.crashed and not found.still_crash)
        if found.faults:
            print(f"seed {seed}: {'; '.join(found.faults[:3])}")
    print(f"{repaired} of {crashing} crashing programs repaired")


if __name__ == "__main__":
    main()
