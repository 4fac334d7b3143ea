"""The places in a file where imports belong: after its header, in `TYPE_CHECKING` blocks and in functions."""

import ast
import re
from collections.abc import Collection
from itertools import takewhile

import libcst as cst

from importguard.codemod.comments import after_directives, comments_above, is_directive, with_comments
from importguard.codemod.edits import RewriteError
from importguard.codemod.flags import FLAG, TYPING_MODULES, Flags
from importguard.codemod.habits import Habits
from importguard.codemod.insertion import ImportRun, insert_paragraph
from importguard.codemod.namelist import ListedName, code_of
from importguard.codemod.original import is_string
from importguard.codemod.parcel import Parcel
from importguard.codemod.removal import remove_row, split_off
from importguard.codemod.tree import Block, Document, Row, first_code
from importguard.facts.sites import Binding
from importguard.syntax.parsing import DefinitionNode, FunctionNode, ImportStatement


class Sections:
    """Built before the first edit, and kept true through them."""

    def __init__(
        self,
        document: Document,
        leaving: Collection[Binding] = (),
        own: Collection[Binding] = (),
        habits: Habits | None = None,
    ) -> None:
        """`leaving` are the imports that will no longer run, and `own` those known to be of the project's modules."""
        self._original = original = document.original
        self.module = document.module
        self._flags = Flags(original.syntax.tree, leaving)
        self.guards = [self.module.row_of(node) for node in self._flags.blocks()]
        self.start = self._end_of_header()
        guarded = [row for guard in self.guards for row in (guard, *guard.blocks[0].rows)]
        self.habits = habits or Habits(original, self.module.rows, guarded, own)

    def top(self) -> ImportRun:
        return ImportRun(self.module, self.habits, self.start, self._leading_imports, lambda: self.module.rows)

    def guarded(self) -> ImportRun:
        """The best block for guarded imports, which is made if there is none."""
        block = (self._best_guard() or self._new_guard()).blocks[0]
        return ImportRun(block, self.habits, None, lambda: _imports_after(block, None), self.guarded_rows)

    def guarded_rows(self) -> list[Row]:
        return [row for guard in self.guards if guard in self.module.rows for row in guard.blocks[0].code]

    def in_function(self, host: ast.stmt) -> ImportRun:
        """At the start of a function, or below one of its statements."""
        row = self.module.row_of(host)
        block, start = _opening(row) if isinstance(host, FunctionNode) else (row.block, row)
        return ImportRun(
            block, self.habits, start, lambda: _imports_after(block, start), lambda: _imports_after(block, start)
        )

    def remove_empty_guards(self) -> None:
        """Remove the blocks that lost all their imports, and the import that only they needed."""
        tests = []
        for guard in self.guards:
            node, block = cst.ensure_type(guard.node, cst.If), guard.blocks[0]
            if guard in self.module.rows and not block.code and not node.orelse:
                heading = getattr(getattr(block.node, "header", None), "comment", None)
                comments = [*([heading.value] if heading else []), *(row.comment for row in block.rows if row.comment)]
                self.module.insert_after(guard, map(Row.of, comments))
                remove_row(guard)
                tests.append(code_of(node.test).strip("()"))
        code = "\n".join(line for line in self._original.lines if not line.lstrip().startswith("#")) if tests else ""
        for variable in sorted(set(tests)):
            if len(re.findall(rf"\b{re.escape(variable)}\b", code)) == 1 + tests.count(variable):
                for module in TYPING_MODULES:
                    self._remove_flag(Binding(module, FLAG, None if variable == FLAG else variable))

    def _remove_flag(self, binding: Binding) -> None:
        row = self.top().holder(binding)
        if row and row.is_one_import and "#" not in code_of(row.node) and not comments_above(row):
            if len(row.bindings) == 1:
                remove_row(row)
            else:
                split_off(row, 0, [row.bindings.index(binding)])

    def _end_of_header(self) -> Row | None:
        """The last row of the docstring and the comments that speak of the whole file."""
        docstring = self.module.docstring
        first = first_code(self.module.after(docstring))
        if first and not first.starts_with_import and docstring:
            return after_directives(docstring)
        above = with_comments(first)[0].above() if first else reversed(self.module.rows)
        return next((row for row in above if not row.is_blank), None)

    def _leading_imports(self) -> list[Row]:
        """The first imports of the file. Metadata such as `__all__` and guarded blocks do not end them."""
        run = []
        for row in self.module.after(self.start):
            if row.starts_with_import:
                run.append(row)
                if not row.is_only_imports:
                    break
            elif row.is_code and not (row in self.guards or is_metadata(row)):
                break
        return run

    def _best_guard(self) -> Row | None:
        body = self._original.syntax.tree.body
        first_definition = next((node.lineno for node in body if isinstance(node, DefinitionNode)), None)

        def drawbacks(guard: Row) -> tuple[bool, bool]:
            (node,) = guard.origin
            assert isinstance(node, ast.If)
            is_late = node.lineno > (first_definition or node.lineno)
            return is_late, not any(isinstance(inner, ImportStatement) for inner in node.body)

        usable = (guard for guard in self.guards if guard in self.module.rows and not all(drawbacks(guard)))
        return min(usable, key=drawbacks, default=None)

    def _new_guard(self) -> Row:
        spellings = {test: self.module.row_of(node) for test, node in self._flags.spellings()}
        run = self._leading_imports()
        imports_from_typing = any(row.bindings[0].module == "typing" for row in run)
        usable = [test for test, row in spellings.items() if "." not in test or row in run]
        if self._flags.is_name_free and (not usable or (imports_from_typing and "." in usable[0])):
            self.top().add(Parcel("typing", (ListedName.of(Binding("typing", FLAG)),)))
            test, anchor = FLAG, self._leading_imports()[-1]
        elif spellings and spellings[test := (usable or list(spellings))[0]] in self.module.rows:
            anchor = run[-1] if spellings[test] in run else spellings[test]
        else:
            raise RewriteError(f"it uses the name {FLAG} for something other than typing's flag")
        anchor = [anchor, *_imports_after(self.module, anchor)][-1]
        guard = Row(cst.If(cst.parse_expression(test), cst.IndentedBlock([])))
        insert_paragraph(self.module, after_directives(anchor), [guard])
        self.guards.append(guard)
        return guard


def is_metadata(row: Row) -> bool:
    """Whether it is a lone string, or an assignment such as `__all__ = [...]` that calls nothing."""
    node = next((node for node in row.origin if not isinstance(node, ImportStatement)), None)
    if not isinstance(node, ast.Assign | ast.AnnAssign):
        return bool(node and is_string(node))
    target = node.targets[0] if isinstance(node, ast.Assign) else node.target
    is_special = isinstance(target, ast.Name) and target.id.startswith("__") and target.id.endswith("__")
    return is_special and not any(isinstance(part, ast.Call) for part in ast.walk(node))


def _opening(function: Row) -> tuple[Block, Row | None]:
    """Its body, and the last row that has to stay above the imports."""
    (block,) = function.blocks
    start = None
    while (row := first_code(block.after(start))) and (row is block.docstring or _declares(row)):
        start = _on_its_own(row)
    # A type comment for the signature must stay first.
    return block, [start, *takewhile(is_directive, block.after(start))][-1]


def _imports_after(block: Block, start: Row | None) -> list[Row]:
    return list(takewhile(lambda row: row.is_only_imports, (row for row in block.after(start) if row.is_code)))


def _declares(row: Row) -> bool:
    return any(isinstance(part, cst.Global | cst.Nonlocal) for part in row.parts[:1])


def _on_its_own(row: Row) -> Row:
    """Move what follows the first statement of a line to the next line."""
    first, *rest = row.parts
    if rest:
        row.block.insert_after(row, [Row(row.node.with_changes(body=rest), row.origin[1:])])
        row.node = cst.SimpleStatementLine([first.with_changes(semicolon=cst.MaybeSentinel.DEFAULT)])
    return row
