"""Whether an import gives the same value when it runs later, or from elsewhere."""

import ast
import re
from collections.abc import Iterator

from importguard.evidence.candidates import Candidate
from importguard.evidence.exports import exports_of
from importguard.evidence.judge import Judge
from importguard.evidence.reasons import Reason
from importguard.evidence.texts import ImportTarget
from importguard.facts.scan import EDITS_SYS_MODULES
from importguard.facts.sites import Binding, binding_of
from importguard.graph.components import reachable
from importguard.graph.edges import edges_of
from importguard.graph.modules import Module
from importguard.graph.origins import Origin, imported_as, star_sources, starred
from importguard.syntax.parsing import dotted_name, written_module
from importguard.syntax.placement import DEFERRED, SCRIPT_ONLY
from importguard.syntax.scopes import Place, When

_WRITES_VARIABLES = re.compile(
    r"\b(?:globals|vars|locals)\(\)(?:\[[^\n]*\] *[-+|]?=[^=]|\.update\()|setattr\(sys\.modules\[__name__"
    r"|\n[\w.]+\((?:.*[ =])?globals\(\)[,)]"
)
_EXECUTES = re.compile(r"(?:builtins\.|(?<![\w.])(?<!def ))exec\(")
_HOLDS_VARIABLES = re.compile(r"\b(?:globals|vars|locals)\(|__dict__|_globals\b|__globals__")
_HOOK = re.compile(r"(?m)^def __getattr__\(\s*(\w+).*(?:\n(?:[ \t#)].*|\r?))*")
_OWN_ENTRY = r"\bmodules(?:\[|\.\w+\(\{{?)\s*(?:__name__|__spec__\.name|__package__|[\"']{name}[\"'])\s*[\]:,)]"
_BINDS = r"\b(?:def|class|type|for|as|del) [\w, (]*\b{name}\b|\b{name}\b[\w, )]*(?::[^=\n]*)?[-+|]?=(?!=)"


def is_only_passed_on(judge: Judge, module: Module, name: str) -> bool:
    """Whether nothing but imports that always run give this variable its value."""
    return is_only_seen_passed_on(judge, module, name) and not may_write_any(judge, module)


def is_only_seen_passed_on(judge: Judge, module: Module, name: str) -> bool:
    """The same, but for what the module may bind by computed names."""
    parsed = judge.texts.parsed(module, whole=False)
    if not parsed or _may_replace_itself(judge, module):
        return False
    syntax, references = parsed
    bindings = (*references.module.bound.get(name, ()), *references.module.bound.get("*", ()))
    running = (binding for binding in bindings if binding[1].when is not When.NEVER)
    return all(isinstance(node, ast.alias) and place.statement in syntax.tree.body for node, place in running)


def may_write_any(judge: Judge, module: Module) -> bool:
    """Whether it binds variables by computed names. A `__getattr__` that keeps its answer binds only absent ones."""

    def without_caching(hook: re.Match[str]) -> str:
        return hook[0].replace(f"globals()[{hook[1]}]", "").replace(f"(sys.modules[__name__], {hook[1]},", "")

    text = judge.texts.of(module)
    is_written = _WRITES_VARIABLES.search(text) and _WRITES_VARIABLES.search(_HOOK.sub(without_caching, text))
    return bool(is_written) or _executes_in_itself(judge, module)


def _executes_in_itself(judge: Judge, module: Module) -> bool:
    """Text that `exec` runs with other globals binds nothing in the module."""
    text = judge.texts.of(module)
    if not _EXECUTES.search(text):
        return False
    if _HOLDS_VARIABLES.search(text) or not (parsed := judge.texts.parsed(module)):
        return True
    calls = (node for node, _ in parsed[1].nodes if isinstance(node, ast.Call))
    executing = (call for call in calls if dotted_name(call.func) in ("exec", "builtins.exec"))
    return any(len(call.args) < 2 or isinstance(call.args[1], ast.Constant) for call in executing)


def _may_replace_itself(judge: Judge, module: Module) -> bool:
    """Most packages that edit `sys.modules` only keep old names of their submodules alive."""
    if not module.scan.flags & EDITS_SYS_MODULES:
        return False
    is_spelled = judge.texts.find(module, _OWN_ENTRY.format(name=re.escape(module.name)), "modules")
    traces = judge.analysis.selection.traces
    return bool(is_spelled) or not traces.summary(module).complete or traces.is_replaced(module)


def _offering(judge: Judge, module: Module, name: str) -> set[Module]:
    """The module, and those from which stars may bring it this name."""

    def sources(user: Module) -> Iterator[Module]:
        stars = starred(judge.analysis.snapshot.modules, user)
        return (each for each in stars if each and exports_of(judge.texts, each).may_offer(name))

    return reachable([module], sources)


def starred_definers(judge: Judge, module: Module, name: str) -> set[Module]:
    """The modules that define the name themselves, among those whose names stars bring into this one."""
    found = set()
    for each in _offering(judge, module, name) - {module}:
        # Most of them only use the name, which needs no parse to see.
        is_bound = judge.texts.find(each, _BINDS.format(name=name), name)
        parsed = judge.texts.parsed(each, whole=False) if is_bound else None
        if parsed and any(not isinstance(node, ast.alias) for node, _ in parsed[1].module.bound.get(name, ())):
            found.add(each)
    return found


def sources_of(judge: Judge, module: Module, name: str) -> set[Origin | ImportTarget]:
    """What the module's imports give this variable. Unlike `imported_as`, it tells outside things apart."""
    origins = imported_as(judge.analysis.snapshot.modules, module, name)
    written = judge.texts.bindings(module).get(name, ()) if None in origins else ()
    return {*filter(None, origins), *written}


def star_may_change(judge: Judge, module: Module, name: str) -> bool:
    """Whether an `import *` of the module may give the name a value other than the module's own."""
    modules = judge.analysis.snapshot.modules
    own = {Origin(module, name), *sources_of(judge, module, name)}
    for each in star_sources(modules, module):
        if None in starred(modules, each) or each.opaque:
            return True
        if each is not module and (may_write_any(judge, each) or sources_of(judge, each, name) - own):
            return True
    return bool(starred_definers(judge, module, name))


def is_settled(judge: Judge, module: Module, name: str) -> bool:
    """Whether every importer that gets this variable gets the same value, whenever it asks."""
    parsed = judge.texts.parsed(module, whole=False)
    bindings = parsed[1].module.bound.get(name, ()) if parsed else ()
    is_variable = any(isinstance(node, ast.Name) and place.when is not When.NEVER for node, place in bindings)
    return not is_seen_to_change(judge, module, name) and not (is_variable and may_write_any(judge, module))


def is_seen_to_change(judge: Judge, module: Module, name: str) -> bool:
    """Whether a statement may give the variable another value after some importer has taken it."""
    parsed = judge.texts.parsed(module, whole=False)
    bindings = [
        each for each in (parsed[1].module.bound.get(name, ()) if parsed else ()) if each[1].when is not When.NEVER
    ]
    if any(place.scope.parent or isinstance(getattr(node, "ctx", None), ast.Del) for node, place in bindings):
        return True
    # An import that is repeated gives the same value.
    first = {_import_of(node, place) or node: node for node, place in reversed(bindings)}
    lines = [getattr(node, "lineno", 0) for node in first.values()]
    if parsed and (stars := parsed[1].module.bound.get("*")) and len(starred_definers(judge, module, name)) > 1:
        lines += [getattr(node, "lineno", 0) for node, _ in stars]
    # Another module sees an earlier value only if an import lets it run in between.
    imports = (record for record, _, _ in module.inward if not record.flags & DEFERRED and name not in record.variables)
    return len(lines) > 1 and any(min(lines) < record.line < max(lines) for record in imports)


def _import_of(node: ast.AST, place: Place) -> Binding | None:
    if isinstance(node, ast.alias) and isinstance(place.statement, ast.Import):
        return binding_of(place.statement, node)
    return None


def is_submodule(judge: Judge, package: Module, name: str) -> bool:
    """Whether `package.name` is surely the submodule, and no statement or star gives the name to something else."""
    modules = judge.analysis.snapshot.modules
    if name not in package.children:
        return False
    for each in _offering(judge, package, name):
        parsed = judge.texts.parsed(each, whole=False) if name in judge.texts.of(each) else None
        if parsed and any(not isinstance(node, ast.alias) for node, _ in parsed[1].module.bound.get(name, ())):
            return False
        if any(
            not origin or origin.settled() != (package.children[name], "")
            for origin in imported_as(modules, each, name)
        ):
            return False
    return True


def may_give_submodule(judge: Judge, package: Module, name: str, taker: Module) -> bool:
    """Whether a package that gives a submodule's name to something else may still hand the taker that submodule.

    It does before it has bound the name, and again if the submodule is first imported after that.
    """
    parsed = judge.texts.parsed(package, whole=False)
    bound = parsed[1].module.bound if parsed else {}
    places = (place for _, place in bound.get(name) or bound.get("*", []))
    last = max((place.statement.lineno for place in places if place.statement), default=0)
    static = judge.analysis.selection.static
    starts = (edge.imported for edge in edges_of(package) if edge.line <= last)
    early = reachable(starts, lambda each: () if each in package.lineage else static[each])
    return taker is package or taker in early or package.children[name] not in early


def may_rebind(module: Module) -> Reason:
    return Reason(f"`{module.name}` binds computed names, and may give it another value later", True)


def later_values(judge: Judge, candidate: Candidate) -> Iterator[Reason]:
    """A module-level import takes the value once. One that runs later takes whatever is there by then."""
    binding, named = candidate.site.binding, candidate.link.named
    if named.is_library:
        if line := judge.texts.find_store(candidate.link.importer, rf"\b{binding.variable}\.\w+", binding.variable):
            yield Reason(f"line {line} changes it")
        return
    yield from judge.reexports.patches.of_whole(named, binding.binds_top and "." in binding.name)
    source = judge.analysis.snapshot.modules.find(candidate.link.importer, binding.module) if binding.module else None
    if source is named:
        if is_seen_to_change(judge, named, binding.name):
            yield Reason(f"`{named.name}` gives it another value later", needs_working_file=True)
        elif not is_settled(judge, named, binding.name):
            yield may_rebind(named)
        yield from (each._replace(needs_working_file=True) for each in judge.reexports.patches.of(named, binding.name))


def rival_imports(judge: Judge, candidate: Candidate) -> Iterator[Reason]:
    """The file's other imports that may give the variable the value which its functions see."""
    module, site, modules = candidate.link.importer, candidate.site, judge.analysis.snapshot.modules
    parsed = judge.texts.parsed(module, whole=False)
    bound = parsed[1].module.bound if parsed else {}
    for node, place in (*bound.get(site.variable, ()), *bound.get("*", ())):
        statement = place.statement
        if not isinstance(node, ast.alias) or not statement or place.when is When.NEVER:
            continue
        if statement.lineno <= site.line and not place.scope.parent:
            continue
        written = written_module(statement) if isinstance(statement, ast.ImportFrom) else None
        if node.name == "*":
            source = modules.find(module, written or "")
            if not source or may_offer(judge, source, site.variable, {module}):
                is_scripted = any(x.line == statement.lineno and x.flags & SCRIPT_ONLY for x in module.scan.imports)
                text = f"the `import *` at line {statement.lineno} may bind the name again"
                yield Reason(text, not source, needs_working_file=is_scripted)
        elif (written, node.name) != site.binding[:2] and not (
            site.binding.binds_top and not written and not node.asname
        ):
            yield Reason(f"line {statement.lineno} binds the name again")


def may_offer(judge: Judge, module: Module, name: str, seen: set[Module]) -> bool:
    if judge.texts.find(module, rf"\b{name}\b", name):
        return True
    sources = (each for each in starred(judge.analysis.snapshot.modules, module) if each not in seen)
    return any(not each or may_offer(judge, each, name, {*seen, module}) for each in sources)
