"""What code outside the project does with a definition that it is given."""

from collections.abc import Collection

from importguard.evidence.flow import libraries
from importguard.evidence.flow.files import Call
from importguard.evidence.flow.holders import (
    CONSTRUCTORS,
    FIELDS,
    LAZY,
    LISTED,
    LOCALS,
    MEMBERS,
    SIGNATURE,
    VARIABLES,
    Found,
    Holder,
    Lost,
)
from importguard.evidence.reasons import Reason


def passed_outside(
    result: Holder, callee: str, call: Call, slot: int | str, what: str, harmless: Collection[str]
) -> Found:
    """`result` is the holder that the call's result would be, and `what` names the call for a message."""
    form, part = result.form, result.part
    reads = Reason(f"{what} reads the annotations at run time")
    if callee == "typing.cast" and slot == 0:
        return
    if callee == "builtins.vars" and form == "object" and result.is_guess:
        # It may be a record that holds the definition.
        yield result
    if part in (MEMBERS, VARIABLES):
        yield from _module_passed(result, callee, call, slot, what)
    elif form == "text":
        if libraries.EVALUATORS.match(callee) or libraries.READERS.match(callee):
            yield resolved(result) if result.inner else reads
        elif libraries.CARRIERS.match(callee):
            yield result
    elif callee == "builtins.type" and len(call.arguments) == 1:
        if form == "instance":
            yield result._replace(form="object")
    elif callee in libraries.CLASS_MAKERS and form == "object" and slot == 1:
        yield result
        if part == FIELDS and len(dict(call.arguments)[1]) > 1:
            yield Reason(f"{what} gives it another base, which may read annotations", True)
    elif callee == "builtins.vars" and form == "object" and part == FIELDS:
        yield result._replace(form="text")
    elif libraries.MEMBER_SOURCES.match(callee):
        if slot == 0 and result.is_method and not result.is_guess:
            yield result._replace(form="object", part=SIGNATURE, is_guess=True)
    elif callee == "typing.get_type_hints" or libraries.TEXT_SOURCES.match(callee):
        if slot in (0, "obj") and part in _parts_shown(callee, result):
            evaluates = callee == "typing.get_type_hints" or call.asks_to_evaluate
            if evaluates and result.inner in ("", LAZY):
                yield reads
            else:
                # Annotations that are not postponed give out what they name without being resolved.
                yield resolved(result) if result.inner else result._replace(form="text")
    elif callee.startswith("typing.get_type_hints()."):
        # A method of the dictionary that it gave, as `hints.get(name, default)`.
        yield result
    elif callee in libraries.DISPATCHERS:
        if part == SIGNATURE and slot == 0 and result.inner in ("", LAZY):
            yield reads
    elif libraries.READERS.match(callee):
        if _is_read(callee, call, result):
            yield reads
    elif not libraries.is_harmless(callee, harmless) and not result.is_guess and _may_be_read(result):
        yield Reason(f"{what} is outside code that may read annotations", True)
    else:
        if libraries.CARRIERS.match(callee) or (part == SIGNATURE and call.kind == "decorator"):
            yield result
        has_hook = callee.startswith("json.") and any(name in ("cls", "default") for name, _ in call.arguments)
        if leaks(callee) or has_hook:
            yield Lost(result, f"{what} gets it")


def leaks(callee: str) -> bool:
    """Whether what this is given may come back to the project by a way that is not followed."""
    if libraries.CARRIERS.match(callee):
        return bool(libraries.LEAKING_CARRIERS.match(callee))
    return not libraries.KEEPS_NOTHING.match(callee)


def is_within_reach(holder: Holder) -> bool:
    """Whether code that nothing is known of may get at the annotations that are followed.

    From an annotation it can go on into an alias, or into the fields of a record. To go on into any other class
    it would have to be an injector, and those are known by name.
    """
    if holder.inner in ("", LAZY):
        return True
    return holder.inner == FIELDS and holder.is_record and holder.part in (FIELDS, SIGNATURE, *CONSTRUCTORS)


def inherited_from_outside(holder: Holder, base: str, what: str, harmless: Collection[str]) -> Found:
    """`base` is empty when it is not known."""
    plain = base.replace("()", "")
    if holder.part == LOCALS or holder.is_unread_by(base):
        return
    if libraries.READERS.match(base):
        if holder.part in (FIELDS, LAZY) or not libraries.READERS_OF_FIELDS_ONLY.match(base):
            yield Reason(f"{what} derives from `{plain}`, which reads annotations at run time")
    elif is_within_reach(holder):
        if not base:
            yield Reason(f"{what} has a base that importguard cannot trace, and which may read annotations", True)
        elif not libraries.is_harmless(base, harmless):
            text = f"{what} derives from `{plain}`, which may read annotations"
            yield Reason(text, True, is_faint=holder.is_method and not holder.inner)


def resolved(result: Holder) -> Holder:
    """Resolving the annotations gives out the definition that they name."""
    # Far from where they were taken, strings may as well be any others.
    is_guess = result.is_guess or (result.form == "text" and result.hops > 1)
    return result._replace(form="object", part=result.inner, inner="", hops=min(result.hops, 1), is_guess=is_guess)


def _parts_shown(callee: str, given: Holder) -> tuple[str, ...]:
    if "signature" in callee.lower() or "argspec" in callee:
        return (SIGNATURE, FIELDS, *CONSTRUCTORS) if given.form == "object" else ("__call__",)
    return (SIGNATURE, FIELDS, LAZY) if given.form == "object" else (FIELDS,)


def _module_passed(result: Holder, callee: str, call: Call, slot: int | str, what: str) -> Found:
    if libraries.CARRIERS.match(callee) and callee != "typing.get_type_hints":
        yield result
    if result.part == VARIABLES:
        if libraries.READERS.match(callee) or call.asks_to_evaluate:
            yield Reason(f"{what} reads the module's own annotations at run time")
    elif libraries.MEMBER_SOURCES.match(callee):
        if slot == 0:
            yield result._replace(part=LISTED)
    elif leaks(callee):
        yield Lost(result, f"{what} gets its module")


def _is_read(reader: str, call: Call, given: Holder) -> bool:
    if libraries.TAKERS_OF_DATA.match(reader) or given.is_unread_by(reader):
        return False
    if given.part == FIELDS and not given.inner and libraries.READERS_OF_FUNCTIONS_ONLY.match(reader):
        return given.form == "object" and given.is_record
    if given.part in (SIGNATURE, LAZY) or libraries.READERS_OF_LOCALS.match(reader):
        return given.form == "object" or given.part != LOCALS
    if given.part == FIELDS:
        return given.form == "object" or given.is_record or reader.startswith("torch.jit")
    if given.part == LOCALS or (given.inner and libraries.READERS_OF_FIELDS_ONLY.match(reader)):
        return False
    if libraries.READERS_OF_FIELDS_ONLY.match(reader):
        return call.kind != "decorator" and given.part == "__call__"
    if libraries.READERS_OF_CALLABLES_ONLY.match(reader) and call.kind != "decorator":
        return given.part in (*CONSTRUCTORS, "__call__")
    return True


def _may_be_read(given: Holder) -> bool:
    """Instances go everywhere, so only a record or a callable that is handed over directly counts."""
    if given.form == "instance":
        is_read = given.part == "__call__" or (given.part == FIELDS and given.is_record)
        return is_read and not given.hops and not given.inner
    return given.part != LOCALS and is_within_reach(given)
