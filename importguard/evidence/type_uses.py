"""What is known of a place where an imported name stands for a type."""

import ast
import re
from typing import NamedTuple

from importguard.syntax.parsing import dotted_name, quoted_expression


class TypeUse(NamedTuple):
    line: int
    owner: int
    """The line of the innermost definition around it, or 0."""
    alias: str = ""
    """The variable, of the module or of that definition, whose value it is part of."""
    is_local: bool = False
    is_eager: bool = False
    """It is evaluated unless annotations are postponed."""
    is_lazy: bool = False
    marker: tuple[str, ...] = ()
    """The dotted name that opens a class-level annotation, as in `InitVar[int]`."""
    maker: tuple[str, ...] = ()
    """The dotted name whose call gives a class-level attribute its value, as in `relationship()`."""
    is_class_variable: bool = False
    """Its annotation opens with a bare `ClassVar[`, which libraries can tell from the text."""
    is_private: bool = False
    """It annotates a class-level name that has one leading underscore, with nothing that may carry a default."""
    is_unresolvable: bool = False
    """An annotation of the same signature, another field or a part of its alias names what the module lacks."""

    def in_class_attribute(self, statement: ast.AnnAssign, variable: str, is_in_annotation: bool) -> "TypeUse":
        whole, value = statement.annotation, statement.value
        if isinstance(whole, ast.Constant) and isinstance(whole.value, str):
            whole = quoted_expression(whole.value) or whole
        opening = dotted_name(whole.value if isinstance(whole, ast.Subscript) else whole) or ""
        maker = dotted_name(value.func) if isinstance(value, ast.Call) else None
        is_private = re.match(r"_[^_]", dotted_name(statement.target) or "") and "Annotated" not in opening
        return self._replace(
            marker=tuple(opening.split(".")) if opening.partition(".")[0] == variable else (),
            maker=tuple(maker.split(".")) if maker else (),
            is_class_variable=is_in_annotation and opening == "ClassVar",
            is_private=is_in_annotation and bool(is_private),
        )
