"""Whether a function can hold an import."""

import ast
import re
from collections.abc import Iterator

from importguard.evidence.candidates import Candidate
from importguard.evidence.flow import libraries
from importguard.evidence.flow.file_flow import FileFlow
from importguard.evidence.flow.files import Call, Definition
from importguard.evidence.judge import Judge
from importguard.evidence.reads import Function
from importguard.evidence.reasons import Reason
from importguard.graph.components import reachable
from importguard.graph.modules import Module
from importguard.syntax.parsing import FunctionNode

_COMPILES = re.compile(
    r"(?i:jit|(?<![a-z])script|compile|vectorize|cfunc|cython|getsource)|(?:[Kk]ernel|KERNEL)\w*(?:\(\))?$"
)
_READS_CODE = re.compile(r"\bgetsource|\.__code__\.co_code|\b(?:import|from) (?:numba|triton|taichi|warp)\b|\.jit\b")
_RUNS_AT_EXIT = ("atexit.register", "weakref.finalize", "os.register_at_fork", "signal.signal")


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
    if _COMPILES.search(call.spelling) and not call.spelling.endswith(".register"):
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
