"""What code outside the project does with a definition that it is given."""

from collections.abc import Iterator

from importguard.fix.flow import libraries
from importguard.fix.flow.holders import CONSTRUCTORS, FIELDS, LAZY, LOCALS, SIGNATURE, Holder
from importguard.fix.flow.lowering import Call
from importguard.fix.reasons import Reason

Found = Iterator[Holder | Reason]


def passed_outside(result: Holder, callee: str, call: Call, slot: int | str, what: str) -> Found:
    """`result` is the holder that the call's result would be, and `what` names the call for a message."""
    form, part = result.form, result.part
    reads = Reason(f"{what} reads the annotations at run time")
    if form == "text":
        if libraries.EVALUATORS.match(callee) or libraries.READERS.match(callee):
            yield _resolved(result) if result.inner else reads
        elif libraries.CARRIERS.match(callee):
            yield result
    elif callee == "builtins.type" and len(call.arguments) == 1:
        yield from [result._replace(form="object")] * (form == "instance")
    elif libraries.MEMBER_SOURCES.match(callee):
        if slot == 0 and result.is_method and not result.is_guess:
            yield result._replace(form="object", part=SIGNATURE, is_guess=True)
    elif callee == "typing.get_type_hints" or libraries.TEXT_SOURCES.match(callee):
        if slot in (0, "obj") and part in _parts_shown(callee, result):
            if callee == "typing.get_type_hints" or any(name == "eval_str" for name, _ in call.arguments):
                yield _resolved(result) if result.inner else reads
            else:
                yield result._replace(form="text")
    elif callee in libraries.DISPATCHERS:
        yield from [reads] * (part == SIGNATURE and slot == 0 and not result.inner)
    elif form == "instance":
        if libraries.READERS_OF_INSTANCES.match(callee) and part in (FIELDS, "__call__", "forward"):
            yield reads
        elif libraries.CARRIERS.match(callee):
            yield result
    elif libraries.is_harmless(callee):
        yield from [result] * bool(libraries.CARRIERS.match(callee) or (part == SIGNATURE and call.kind == "decorator"))
    elif _looks_at(callee, call, part):
        if libraries.READERS.match(callee):
            yield reads
        elif not result.is_guess:
            yield Reason(f"{what} is outside code that may read annotations", True)


def inherited_from_outside(holder: Holder, base: str, what: str) -> Found:
    """`base` is empty when it is not known."""
    plain = base.replace("()", "")
    if holder.part == LOCALS:
        return
    if libraries.READERS.match(base):
        if holder.part in (FIELDS, LAZY) or not libraries.READERS_OF_FIELDS_ONLY.match(base):
            yield Reason(f"{what} derives from `{plain}`, which reads annotations at run time")
    elif not base:
        yield Reason(f"{what} has a base that importguard cannot trace, and which may read annotations", True)
    elif not libraries.is_harmless(base):
        yield Reason(f"{what} derives from `{plain}`, which may read annotations", True)


def _resolved(result: Holder) -> Holder:
    """Resolving the annotations gives out the definition that they name."""
    return result._replace(form="object", part=result.inner, inner="", hops=min(result.hops, 1))


def _parts_shown(callee: str, given: Holder) -> tuple[str, ...]:
    if "signature" in callee.lower() or "argspec" in callee:
        return (SIGNATURE, FIELDS, *CONSTRUCTORS) if given.form == "object" else ("__call__",)
    return (SIGNATURE, FIELDS, LAZY) if given.form == "object" else (FIELDS,)


def _looks_at(callee: str, call: Call, part: str) -> bool:
    if part in (FIELDS, SIGNATURE, LAZY) or libraries.READERS_OF_LOCALS.match(callee):
        return True
    if part == LOCALS or libraries.READERS_OF_FIELDS_ONLY.match(callee):
        return False
    return call.kind == "decorator" or part in (*CONSTRUCTORS, "__call__")
