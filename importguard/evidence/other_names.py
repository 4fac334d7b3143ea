"""Code that reaches a module by a name which the module tree does not give it."""

import re
from collections.abc import Iterator

from importguard.evidence.reasons import Reason
from importguard.evidence.searching import either
from importguard.evidence.texts import Texts
from importguard.facts.scan import EDITS_SYS_MODULES
from importguard.graph.modules import Module
from importguard.sources.paths import Paths
from importguard.sources.standard_library import is_standard

_REPLACES_ITSELF = r"sys\.modules\[__name__\] *= *[\w.]*(?:import_module\(|\w\s*[\n#])"


def takers_by_other_names(texts: Texts, paths: Paths, module: Module, name: str) -> Iterator[Reason]:
    """After a change to `sys.path`, by the path of its file, or in a patch that goes through another module."""
    stem = module.stem
    for user in texts.among(texts.having(stem), name):
        text, line = texts.of(user), _importing(texts, user, module, name)
        if not line and f"{stem}.{name}" in text:
            line = _patching(texts, user, module, name)
        if not line and f"{stem}.py" in text and texts.find(user, rf"[\"'/]{re.escape(stem)}\.py[\"']", stem):
            line = texts.find(user, rf"\w\.{name}\b", name)
        if line and user is not module:
            yield Reason(f"{paths.at(user.path, line)} may take it from `{module.name}` by another name", True)


def stand_ins(texts: Texts, module: Module) -> Iterator[Module]:
    """The files that may put the module in their own place, as a shim for an old name does."""
    for user in dict.fromkeys([*texts.importers.get(module, ()), *loaders_of(texts, module)]):
        if user.scan.flags & EDITS_SYS_MODULES and texts.find(user, _REPLACES_ITSELF):
            yield user


def _importing(texts: Texts, user: Module, module: Module, name: str) -> int | None:
    """An import that leads nowhere, but spells the end of the module's path. A library that it wraps does not count."""
    path = "/" + (module.path or "").removesuffix(".py").removesuffix("/__init__")
    stem = path.rpartition("/")[2]
    for record in user.scan.imports:
        dotted = record.module
        if not (dotted.endswith(stem) and path.endswith("/" + dotted.replace(".", "/"))) or is_standard(dotted):
            continue
        if texts.snapshot.modules.find(user, dotted) or any(x.module == dotted for x in module.scan.imports):
            continue
        variable = re.escape(record.aliases[0] if record.aliases and not record.names else dotted)
        if name in record.names or (not record.names and texts.find(user, rf"\b{variable}\.{name}\b", name)):
            return record.line
    return None


def _patching(texts: Texts, user: Module, module: Module, name: str) -> int | None:
    stem = re.escape(module.stem)
    for dotted in re.findall(rf"(?:patch|setattr)\(\s*[\"']((?:\w+\.)*{stem})\.{name}[\"'.]", texts.of(user)):
        if not texts.snapshot.modules.find(user, dotted):
            return texts.find(user, re.escape(f"{dotted}.{name}"), name)
    return None


def loaders_of(texts: Texts, module: Module) -> list[Module]:
    """The files that import by name, and have the end of this module's name as a string."""
    users = dict.fromkeys([*texts.having("import_module"), *texts.having("__import__")])
    pattern, stem = named_in_string(module), module.stem
    return [each for each in users if stem in texts.of(each) and texts.find(each, pattern)]


def named_in_string(module: Module) -> str:
    """The module's name or a tail of it, in quotes, perhaps after dots or a replacement field."""
    parts = module.name.split(".")
    tails = either([".".join(parts[start:]) for start in range(len(parts))])
    return rf"[\"'}}]\.*(?:{tails})[\"']"
