"""Whether an import gives the same value when it runs later or from elsewhere, and whether a function can hold one."""

import ast
import re
from collections.abc import Iterator

from importguard.evidence.candidates import Candidate
from importguard.evidence.exports import exports_of
from importguard.evidence.flow import libraries
from importguard.evidence.flow.file_flow import FileFlow
from importguard.evidence.flow.files import Call, Definition
from importguard.evidence.judge import Judge
from importguard.evidence.reads import Function
from importguard.evidence.reasons import Reason
from importguard.facts.scan import EDITS_SYS_MODULES
from importguard.graph.components import reachable
from importguard.graph.edges import edges_of
from importguard.graph.modules import Module
from importguard.graph.origins import imported_as, starred
from importguard.syntax.parsing import FunctionNode, written_module
from importguard.syntax.placement import DEFERRED
from importguard.syntax.scopes import When

_COMPILES = re.compile(
    r"(?i:jit|(?<![a-z])script|compile|vectorize|cfunc|cython|getsource)|(?:[Kk]ernel|KERNEL)\w*(?:\(\))?$"
)
_READS_CODE = re.compile(r"\bgetsource|\.__code__\.co_code|\b(?:import|from) (?:numba|triton|taichi|warp)\b|\.jit\b")
_WRITES_VARIABLES = re.compile(
    r"\b(?:globals|vars|locals)\(\)(?:\[[^\n]*\] *=[^=]|\.update\()|\bexec\(|setattr\(sys\.modules\[__name__"
)
_BINDS = r"\b(?:def|class|type|for|as|del) [\w, (]*\b{name}\b|\b{name}\b[\w, )]*(?::[^=\n]*)?[-+|]?=(?!=)"
_RUNS_AT_EXIT = ("atexit.register", "weakref.finalize", "os.register_at_fork", "signal.signal")


def is_only_passed_on(judge: Judge, module: Module, name: str) -> bool:
    """Whether nothing but imports that always run give this variable its value."""
    parsed = judge.texts.parsed(module, whole=False)
    if not parsed or module.scan.flags & EDITS_SYS_MODULES or _WRITES_VARIABLES.search(judge.texts.of(module)):
        return False
    syntax, references = parsed
    bindings = (*references.module.bound.get(name, ()), *references.module.bound.get("*", ()))
    running = (binding for binding in bindings if binding[1].when is not When.NEVER)
    return all(isinstance(node, ast.alias) and place.statement in syntax.tree.body for node, place in running)


def starred_definers(judge: Judge, module: Module, name: str) -> set[Module]:
    """The modules that define the name themselves, among those whose names stars bring into this one."""
    modules, found = judge.analysis.snapshot.modules, set()
    for each in reachable([module], lambda user: filter(None, starred(modules, user))) - {module}:
        # Most of them only use the name, which needs no parse to see.
        is_bound = judge.texts.find(each, _BINDS.format(name=name), name)
        parsed = judge.texts.parsed(each, whole=False) if is_bound else None
        if parsed and any(not isinstance(node, ast.alias) for node, _ in parsed[1].module.bound.get(name, ())):
            found.add(each)
    return found


def is_settled(judge: Judge, module: Module, name: str) -> bool:
    """Whether every importer that gets this variable gets the same value, whenever it asks."""
    parsed = judge.texts.parsed(module, whole=False)
    bindings = [
        each for each in (parsed[1].module.bound.get(name, ()) if parsed else ()) if each[1].when is not When.NEVER
    ]
    if any(place.scope.parent or isinstance(getattr(node, "ctx", None), ast.Del) for node, place in bindings):
        return False
    is_variable = any(isinstance(node, ast.Name) for node, _ in bindings)
    if is_variable and _WRITES_VARIABLES.search(judge.texts.of(module)):
        return False
    lines = [getattr(node, "lineno", 0) for node, _ in bindings]
    # Another module sees an earlier value only if an import lets it run in between.
    imports = (record for record, _, _ in module.inward if not record.flags & DEFERRED and name not in record.variables)
    return len(lines) < 2 or not any(min(lines) < record.line < max(lines) for record in imports)


def is_submodule(judge: Judge, package: Module, name: str) -> bool:
    """Whether `package.name` is surely the submodule, and no statement or star gives the name to something else."""
    modules = judge.analysis.snapshot.modules
    if name not in package.children:
        return False

    def offering(user: Module) -> Iterator[Module]:
        return (each for each in starred(modules, user) if each and exports_of(judge.texts, each).may_offer(name))

    for each in reachable([package], offering):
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


def later_values(judge: Judge, candidate: Candidate) -> Iterator[Reason]:
    """A module-level import takes the value once. One that runs later takes whatever is there by then."""
    binding, named = candidate.site.binding, candidate.link.named
    if named.is_library:
        if line := judge.texts.find(candidate.link.importer, rf"\b{binding.variable}\.\w+ *=(?!=)"):
            yield Reason(f"line {line} changes it")
        return
    yield from judge.reexports.replacements(named)
    source = judge.analysis.snapshot.modules.find(candidate.link.importer, binding.module) if binding.module else None
    if source is named:
        if not is_settled(judge, named, binding.name):
            yield Reason(f"`{named.name}` gives it another value later")
        yield from judge.reexports.patches(named, binding.name)


def rival_imports(judge: Judge, candidate: Candidate) -> Iterator[Reason]:
    """The file's other imports that may give the variable the value which its functions see."""
    module, site, modules = candidate.link.importer, candidate.site, judge.analysis.snapshot.modules
    parsed = judge.texts.parsed(module, whole=False)
    bound = parsed[1].module.bound if parsed else {}
    is_package = not site.binding.module and not site.binding.alias
    for node, place in (*bound.get(site.variable, ()), *bound.get("*", ())):
        statement = place.statement
        if not isinstance(node, ast.alias) or not statement or place.when is When.NEVER:
            continue
        if statement.lineno <= site.line and not place.scope.parent:
            continue
        written = written_module(statement) if isinstance(statement, ast.ImportFrom) else None
        if node.name == "*":
            source = modules.find(module, written or "")
            if not source or _may_offer(judge, source, site.variable, {module}):
                yield Reason(f"the `import *` at line {statement.lineno} may bind the name again", not source)
        elif (written, node.name) != site.binding[:2] and not (is_package and not written and not node.asname):
            yield Reason(f"line {statement.lineno} binds the name again")


def _may_offer(judge: Judge, module: Module, name: str, seen: set[Module]) -> bool:
    if judge.texts.find(module, rf"\b{name}\b", name):
        return True
    sources = (each for each in starred(judge.analysis.snapshot.modules, module) if each not in seen)
    return any(not each or _may_offer(judge, each, name, {*seen, module}) for each in sources)


def against_importing_in(judge: Judge, candidate: Candidate, function: Function) -> Iterator[Reason]:
    name, what = candidate.site.variable, f"`{function.name}()`"
    parsed = judge.texts.parsed(candidate.link.importer)
    nodes = (node for node, _ in (parsed[1].nodes if parsed else ()) if isinstance(node, FunctionNode))
    for node in (each for own in nodes if own.lineno == function.line for each in ast.walk(own)):
        if isinstance(node, ast.Global) and name in node.names:
            yield Reason(f"line {node.lineno} declares it `global`")
        elif isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("locals", "vars") and not node.args:
            yield Reason(f"line {node.lineno} lists the variables of {what}, and would find it among them", True)
    flow = judge.meanings.flow(candidate.link.importer)
    if flow and "__del__" in judge.texts.of(flow.module) and function.name in _finalisers(flow):
        yield Reason(f"{what} may run while the interpreter shuts down, when imports fail")
    made = flow.definition_at(function.line) if flow else None
    while flow and made:
        for call in _calls_given(flow, made):
            if reason := _against_receiver(judge, flow, call, what):
                yield reason
        made = made.parent


def is_called_on_import(judge: Judge, module: Module, function: Function) -> bool:
    """Whether the module's own statements call this top-level function, directly or through others."""
    flow = judge.meanings.flow(module)
    if not flow:
        return False

    def callees(scope: int) -> Iterator[int]:
        variables = (term[0] for call in flow.calls_in(scope).values() for term in call.callee if len(term) == 1)
        return (made.scope for variable in variables for made in flow.definitions[variable] if not made.is_class)

    made = flow.definition_at(function.line)
    return made is not None and not made.parent and made.scope in reachable([0], callees)


def _finalisers(flow: FileFlow) -> set[str]:
    """The names of the file's functions that a `__del__` may call, itself included."""
    called: dict[str, set[str]] = {}
    for call in (each for part in flow.parts for each in part.calls.values()):
        if caller := flow.definition(call.scope):
            called.setdefault(caller.name, set()).add(call.spelling.rpartition(".")[2])
    return reachable(["__del__"], lambda name: called.get(name, ()))


def _calls_given(flow: FileFlow, made: Definition) -> Iterator[Call]:
    """Its decorators, and the calls in its file to which it is passed."""
    uses = (use for variable in (made.token, made.variable) for use in flow.uses[variable])
    return (flow.call(use.call) for use in uses if use.kind == "argument" and not use.attributes)


def _against_receiver(judge: Judge, flow: FileFlow, call: Call, what: str) -> Reason | None:
    compiled = Reason(f"`{call.spelling}` (line {call.line}) compiles {what}, which then cannot hold an import")
    if _COMPILES.search(call.spelling):
        return compiled
    for callee in judge.meanings.of(flow.module, call.callee):
        if isinstance(callee, str):
            if _COMPILES.search(callee):
                return compiled
            if callee.startswith(_RUNS_AT_EXIT):
                return Reason(f"`{callee}` (line {call.line}) runs {what} at a moment when an import may fail", True)
            if callee.startswith("threading.") and not call.scope:
                return Reason(f"line {call.line} may run {what} in a thread, which would wait for this import", True)
            if call.kind == "decorator" and not libraries.is_harmless(callee) and not libraries.READERS.match(callee):
                return Reason(f"`{call.spelling}` (line {call.line}) is outside code that may compile {what}", True)
        for function, _ in judge.meanings.entered(callee) if call.kind == "decorator" else ():
            if _READS_CODE.search(judge.texts.of(function.module)):
                return compiled
    return None
