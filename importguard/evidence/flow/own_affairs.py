"""What looks like a change to shared state, and concerns only the module that makes it."""

import ast
import re

from importguard.evidence.flow.containers import containers
from importguard.evidence.flow.file_flow import FileFlow
from importguard.evidence.flow.files import Call, Definition, Term
from importguard.evidence.flow.meanings import Meanings
from importguard.sources.standard_library import is_standard

_RELEASES = frozenset({"cleanup", "close", "dispose", "shutdown", "terminate"})
_VALUES = frozenset({"builtins.bytes", "builtins.int", "builtins.str"})
_ABSTRACT_REGISTER = re.compile(r"\.[A-Z]\w*\.register$")


def is_own_logger(meanings: Meanings, flow: FileFlow, receivers: list[Term]) -> bool:
    known = (each for term in receivers for each in containers(meanings, flow, term))
    makers = (home.call_of(term[0]) for home, term in known if home is flow)
    return any(each and each.arguments == [(0, [("__name__",)])] for each in makers)


def classifies_own_class(meanings: Meanings, flow: FileFlow, call: Call, callee: str) -> bool:
    """`Mapping.register(Own)` shows only on instances of `Own`, and there are none until its module loads."""
    if len(call.arguments) != 1 or not _is_abstract_register(meanings, flow, call, callee):
        return False
    terms = call.arguments[0][1]
    given = [flow.owner_of(terms[0][0])] if call.kind == "decorator" else meanings.of(flow.module, terms)
    own = [each for each in given if isinstance(each, Definition) and each.is_class and each.module is flow.module]
    text = meanings.texts.of(flow.module)
    takes_in_others = "__subclasshook__" in text or any(f"{each.name}.register" in text for each in own)
    return 0 < len(own) == len(given) and not call.scope and not takes_in_others


def _is_abstract_register(meanings: Meanings, flow: FileFlow, call: Call, callee: str) -> bool:
    """Whether it is the `register` of `ABCMeta`, on a standard class or on one of the project's."""
    owners = meanings.of(flow.module, [term[:-1] for term in call.callee if term[1:][-1:] == ("register",)])
    own = [each for each in owners if isinstance(each, Definition) and each.is_class]
    if not own:
        return bool(_ABSTRACT_REGISTER.search(callee)) and is_standard(callee)
    above = [each for made in own for each in (*meanings.ancestry(made), *meanings.metaclasses(made))]
    is_plain = all(isinstance(each, Definition) or (isinstance(each, str) and is_standard(each)) for each in above)
    homes = {each.module for each in above if isinstance(each, Definition)}
    is_replaced = any(meanings.texts.find(each, r"\bdef register\b|\bregister *[:=]", "register") for each in homes)
    is_abstract = "abc.ABC" in above or "abc.ABCMeta" in above
    return len(own) == len(owners) and is_abstract and is_plain and not is_replaced


def releases_own_object(flow: FileFlow, call: Call, callee: str) -> bool:
    """After `stack = ExitStack()`, `atexit.register(stack.close)` only undoes what the module itself has done."""
    given = call.arguments[0][1] if callee == "atexit.register" and call.arguments else ()
    if len(given) != 1 or len(given[0]) != 2 or given[0][1] not in _RELEASES:
        return False
    makers = [flow.call_of(term[0]) if len(term) == 1 else None for term in flow.aliases[given[0][0]]]
    # A function, unlike a class, may hand out an object that others share.
    return bool(makers) and all(each and each.spelling.rpartition(".")[2][:1].isupper() for each in makers)


def is_bookkeeping(meanings: Meanings, function: Definition, name: str) -> bool:
    """Whether a function keeps a variable of its module to itself, such as the warnings that it has given."""
    module = function.module
    flow = meanings.flow(module)
    if not flow or name in flow.definitions:
        return False
    parsed = meanings.texts.parsed(module)
    if not parsed or meanings.texts.among(meanings.users(module, name), name):
        return False
    reads = [each.place for each in parsed[1].to({name})]
    is_private = all(function.line in (owner.lineno for owner in place.owners) for place in reads)
    # What a function fills in public and never consults, it fills for others, who may lie outside the project.
    is_offered = name[0] != "_" and all(_only_fills(place.statement) for place in reads)
    return is_private and not is_offered and bool(reads) and not any(isinstance(x.statement, ast.Return) for x in reads)


def interns(meanings: Meanings, method: Definition, attribute: str) -> bool:
    """Whether `__new__` alone keeps a table of plain strings or numbers, each made from nothing but its key."""
    made, texts, flow = method.parent, meanings.texts, meanings.flow(method.module)
    if method.name != "__new__" or not made or not flow or len(method.parameters) != 2 or len(made.members) > 1:
        return False
    stores = (write for write in flow.body_of(method.scope).writes if write.scope == method.scope)
    if _VALUES.isdisjoint(meanings.ancestry(made)) or any(attribute not in write.target for write in stores):
        return False
    pattern, parsed = rf"\.{attribute}\b", texts.parsed(method.module)
    if not parsed or any(texts.find(each, pattern) for each in texts.having(attribute) if each is not method.module):
        return False
    places = (place for node, place in parsed[1].nodes if getattr(node, "attr", "") == attribute)
    return all(method.line in (owner.lineno for owner in place.owners) for place in places)


def _only_fills(statement: ast.AST | None) -> bool:
    match statement:
        case ast.Expr() | ast.Assign(targets=[ast.Subscript()]) | ast.Assert() | ast.Raise():
            return True
        case ast.If(body=[*_, ast.Raise()]):
            return True
    return False
