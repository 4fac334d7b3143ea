"""Which of its containers a piece of code changes. The replay must not take those for constants."""

import re

# Finding the change, and reading back to the name, is five times faster than trying every name.
_CHANGES = (
    re.compile(r"\.(?:append|extend|insert|add|update|setdefault|remove|discard|pop|popitem|clear|sort|reverse)\b"),
    re.compile(r"\[(?=[^\n]*\](?: *[-+|]?=[^=]|\.append\())"),
    re.compile(r"=(?<=[-+|*]=)"),
)
_NAME_BACKWARDS = re.compile(r"(?:[-+|*] *)?(\w*+)")
_DELETED = re.compile(r"del (?<!\wdel )[^\n]*+")
_WORD = re.compile(r"\w+")


def mutated_names(code: str) -> set[str]:
    """The variables and attributes that gain or lose items. The code is masked."""
    backwards, size = code[::-1], len(code)
    changes = (change.start() for pattern in _CHANGES for change in pattern.finditer(code))
    names = (_NAME_BACKWARDS.match(backwards, size - offset) for offset in changes)
    return {*(each[1][::-1] for each in names if each), *_WORD.findall(" ".join(_DELETED.findall(code)))}
