"""Put imports among a run of others, where isort would."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import takewhile

from importguard.codemod.comments import own_comments, with_comments
from importguard.codemod.habits import Habits, name_key, position
from importguard.codemod.namelist import ListedName, NameList, code_of, is_lazy
from importguard.codemod.parcel import Parcel
from importguard.codemod.pragmas import is_pragma, parts_of, pragmas_in
from importguard.codemod.removal import remove_row, whole_statement
from importguard.codemod.tree import Block, Row, blank_run, blanks, first_code
from importguard.facts.sites import Binding


@dataclass(frozen=True)
class ImportRun:
    """Imports that stand together in a block."""

    block: Block
    habits: Habits
    start: Row | None
    """The row after which the first import goes when there is none."""
    rows: Callable[[], list[Row]]
    holders: Callable[[], Iterable[Row]]
    """Where a name may already be imported to the same effect, in the run or elsewhere."""

    def add(self, parcel: Parcel) -> None:
        for part in self.absorb(parcel):
            if not part.verbatim:
                part = replace(part, names=tuple(sorted(part.names, key=lambda name: name_key(name.binding))))
            self.insert(part)

    def absorb(self, parcel: Parcel) -> list[Parcel]:
        """Give names to the statements that have them or their module. Returns what needs a statement of its own."""
        fresh = []
        for name in parcel.names:
            if holder := self.holder(name.binding, parcel.is_lazy):
                _keep_comments(holder, name.comments)
            else:
                fresh.append(name)
        if not fresh:
            assert holder
            _keep_comments(holder, replace(parcel, names=()).comments)
            return []
        is_single = not parcel.module or self.habits.has_one_name_a_line(parcel.module)
        apart = [name for name in fresh if is_single or (name.binding.alias and not self.habits.combines_aliases)]
        groups = list(filter(None, [[name for name in fresh if name not in apart], *([name] for name in apart)]))
        return [part for part in parcel.divided(groups) if not self._merge(part)]

    def holder(self, binding: Binding, lazily: bool = False) -> Row | None:
        return next((row for row in self.holders() if row.holds(binding, lazily)), None)

    def insert(self, parcel: Parcel) -> None:
        rows = parcel.rows(self.block, self.habits)
        binding = parcel.names[0].binding
        section = self.habits.section(binding)
        sections = {row: self.habits.section(row.bindings[0]) for row in self.rows()}
        peers = [row for row in sections if sections[row] == section]
        earlier = [row for row in sections if sections[row] < section]
        if peers:
            index = position([self.habits.key(row.bindings[0]) for row in peers], self.habits.key(binding))
            if index:
                _insert_below(self.block, peers[index - 1], rows)
            elif comments := own_comments(peers[0]):
                _insert_above(comments[0], [*rows, Row.of()])
            else:
                _insert_above(peers[0], rows)
        elif earlier:
            insert_paragraph(self.block, earlier[-1], rows)
        elif sections and parcel.module != "__future__":
            _insert_above(with_comments(next(iter(sections)))[0], [*rows, Row.of()])
        else:
            insert_paragraph(
                self.block,
                self.start,
                rows,
                is_set_apart=not self.block.owner or bool(self.start and self.start.blocks),
            )

    def _merge(self, parcel: Parcel) -> bool:
        row = next((row for row in self.rows() if self._can_merge(parcel, row)), None)
        if not row:
            return False
        first, *others = parcel.names
        for name in (first._replace(above=(*parcel.above, *first.above)), *others):
            self._add_name(row, name)
        return True

    def _can_merge(self, parcel: Parcel, row: Row) -> bool:
        if not parcel.module or row.bindings[0].module != parcel.names[0].binding.module or not row.is_one_import:
            return False
        bindings = [*row.bindings, *(name.binding for name in parcel.names)]
        if is_lazy(row.imports[0]) != parcel.is_lazy or self.habits.has_one_name_a_line(parcel.module):
            return False
        if any(binding.name == "*" or (binding.alias and not self.habits.combines_aliases) for binding in bindings):
            return False
        # A comment about one statement would come to speak of the other's names.
        return not parcel.footer and _repeats_pragmas(parcel.comment, row)

    def _add_name(self, row: Row, name: ListedName) -> None:
        node, indent = row.imports[0], self.block.indent
        name_list = NameList(node)
        index = position([name_key(binding) for binding in row.bindings], name_key(name.binding))
        has_rows = name_list.has_a_row_per_name
        describes_one_name = len(row.bindings) == 1 and row.comment and not pragmas_in(row.comment)
        if has_rows or not (name.comments or name_list.comments or describes_one_name):
            name_list.insert(index, name)
            extended = name_list.build()
            if has_rows or self.habits.fits(code_of(extended), indent) or not self.habits.fits(code_of(node), indent):
                row.splice(0, [extended])
                return
        parcel = whole_statement(row, 0)
        parcel = replace(parcel, names=(*parcel.names[:index], name, *parcel.names[index:]))
        row.node = Row.of(parcel.wrapped(self.block, self.habits)).node


def paragraph_of(row: Row) -> list[Row]:
    """The imports that touch this one, and itself."""
    above, below = (list(takewhile(lambda other: other.is_one_import, rows)) for rows in (row.above(), row.below()))
    return [*reversed(above), row, *below]


def settle(row: Row, parcel: Parcel, habits: Habits, may_move: bool, unsettled: Iterable[Row]) -> None:
    """Merge or sort an import that was respelled in place, if it crosses only imports that bind other names."""
    paragraph = paragraph_of(row)
    index = paragraph.index(row)
    peers = [other for other in paragraph if other is not row and other not in unsettled]
    arriving = {binding.variable: binding for binding in row.bindings}
    crossed = [binding for other in paragraph for binding in other.bindings]
    if own_comments(row) or any(_competes(binding, arriving) for binding in crossed):
        return
    section = habits.section(row.bindings[0])
    peers_alike = any(habits.section(other.bindings[0]) == section for other in peers)
    may_move = may_move and peers_alike and not parcel.is_lazy
    near = peers if may_move else [other for other in paragraph[max(index - 1, 0) : index + 2] if other in peers]
    earlier = takewhile(lambda other: other.is_only_imports or not other.is_code, row.above())
    holders = [*near, *(other for other in earlier if other not in unsettled)]
    run = ImportRun(row.block, habits, None, lambda: near, lambda: holders)
    for part in run.absorb(parcel):
        if may_move:
            run.insert(part)
        else:
            row.block.insert_before(row, part.rows(row.block, habits))
    remove_row(row)


def insert_paragraph(block: Block, anchor: Row | None, rows: list[Row], is_set_apart: bool = True) -> None:
    """Insert rows with the blank lines around them that black would leave."""
    following = first_code(block.after(anchor))
    missing = blanks_between(rows[-1], following, block) - len(blank_run(block.after(anchor))) if following else 0
    before = blanks_between(anchor, rows[-1], block) if anchor and is_set_apart else 0
    block.insert_after(anchor, [*blanks(before), *rows, *blanks(missing)])


def append_paragraph(block: Block, rows: list[Row]) -> None:
    insert_paragraph(block, next(row for row in reversed(block.rows) if not row.is_blank), rows)


def blanks_between(one: Row, other: Row, block: Block) -> int:
    return 2 if (one.is_definition or other.is_definition) and not block.owner else 1


def _competes(binding: Binding, arriving: dict[str, Binding]) -> bool:
    rival = arriving.get(binding.variable, binding)
    both_bind_the_package = not (rival.module or rival.alias or binding.module or binding.alias)
    return binding.name == "*" or (rival != binding and not both_bind_the_package)


def _keep_comments(holder: Row, comments: list[str]) -> None:
    """Hand the comments of an import that is not needed twice to the one that stays."""
    for comment in comments:
        if _repeats_pragmas(comment, holder):
            continue
        is_bare = holder.is_one_import and not holder.comment and "\n" not in code_of(holder.imports[0])
        if is_bare and pragmas_in(comment):
            holder.comment = comment
        else:
            _insert_above(holder, [Row.of(comment)])


def _insert_above(row: Row, rows: list[Row]) -> None:
    _insert_below(row.block, next(row.above(), None), rows)


def _insert_below(block: Block, anchor: Row | None, rows: list[Row]) -> None:
    # isort sets a commented import apart from the one before it.
    needs_blank = anchor and anchor.starts_with_import and rows[0].is_comment
    block.insert_after(anchor, [Row.of(), *rows] if needs_blank else rows)


def _repeats_pragmas(comment: str, row: Row) -> bool:
    """Whether a comment holds nothing but pragmas that already apply to all of an import."""
    present = parts_of(code_of(row.node).partition("\n")[0]) if comment and row.is_only_imports else []
    return all(is_pragma(part) and part in present for part in parts_of(comment))
