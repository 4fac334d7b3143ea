"""Carry out a request on libcst's tree: respell expressions, take names out, then put them where they go."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from importguard.codemod.comments import comments_above, own_comments, own_comments_in_function
from importguard.codemod.edits import Below, Destination, InFunction, InHook, InNewMethod, RewriteError
from importguard.codemod.expressions import respell
from importguard.codemod.flags import bindings_in
from importguard.codemod.habits import Habits
from importguard.codemod.hook import Hook
from importguard.codemod.insertion import append_paragraph, paragraph_of, settle
from importguard.codemod.namelist import ImportNode, ListedName, NameList, bindings_of, code_of
from importguard.codemod.parcel import Parcel
from importguard.codemod.pragmas import joined, prose_in
from importguard.codemod.removal import import_at, remove_import, split_off, whole_statement
from importguard.codemod.request import Arrival, Request
from importguard.codemod.sections import Sections
from importguard.codemod.statements import import_below, move_statements, remove_statement
from importguard.codemod.tree import Document, Row, first_code
from importguard.facts.sites import Binding
from importguard.syntax.lexer import usual_quote

Delivery = tuple[Destination | None, Parcel]
"""None is the destination of names that are only removed."""


class Transformer:
    def __init__(self, document: Document, request: Request, habits: Habits | None = None) -> None:
        self._original, self._request = document.original, request
        moving = [site for alias, site in self._original.aliases.values() if request.leaving.get(alias)]
        own = {site.binding for site in moving} | {arrival.binding for arrival in request.arrivals}
        self._sections = Sections(document, {site.binding for site in moving if not site.scope}, own, habits)
        self._module, self._habits = self._sections.module, self._sections.habits
        self._unsettled: dict[Row, tuple[Parcel, bool]] = {}

    def transform(self) -> None:
        request, module = self._request, self._module
        respell(self._original, request, module, self._habits)
        move_statements(module, request.moved)
        order = [self._sections.start, *module.code]
        deliveries = [*self._new_imports(), *self._take_names()]
        for node in sorted(request.removed, key=lambda node: node.lineno):
            if (row := module.row_of(node)) in module.rows:
                remove_statement(row)
        for row in sorted(self._unsettled, key=lambda row: row.block.rows.index(row)):
            parcel, may_move = self._unsettled.pop(row)
            settle(row, parcel, self._habits, may_move and not request.keeps_order, self._unsettled)
        parcels: dict[Destination | None, list[Parcel]] = defaultdict(list)
        for to, parcel in deliveries:
            parcels[to].append(parcel)
        for to in sorted(filter(None, parcels), key=_turn):
            if not isinstance(to, InHook | InNewMethod):
                self._deliver(to, parcels[to], order)
        for owner, method in request.methods.items():
            append_paragraph(module.row_of(owner).blocks[0], [Row.of(method.replace("\t", module.unit))])
        if request.hook:
            self._write_hook(request.hook)
        self._sections.remove_empty_guards()

    def _new_imports(self) -> list[Delivery]:
        added, deliveries = self._request.added, []
        for comment in dict.fromkeys(added.values()):
            arrivals = [arrival for arrival in added if added[arrival] == comment]
            names = tuple(ListedName.of(arrival.binding) for arrival in arrivals)
            deliveries += _distributed(Parcel(None, names, comment=comment), [[arrival] for arrival in arrivals])
        return deliveries

    def _take_names(self) -> list[Delivery]:
        rows = {node: self._module.row_of(node) for node in self._request.statements}
        may_move = {row: row.is_one_import and self._habits.are_sorted(paragraph_of(row)) for row in rows.values()}
        # A comment stays in its function if the import that it speaks of is at the top already.
        first_rows = {binding: row for node, row in reversed(rows.items()) for binding in bindings_in(node)}
        top = self._sections.top()
        deliveries: list[Delivery] = []
        # From the bottom up: a heading then leaves with the last import under it, and positions in a line hold.
        for node, row in reversed(rows.items()):
            arrivals = {index: self._request.leaving.get(alias) for index, alias in enumerate(node.names)}
            wanted = {index: each for index, each in arrivals.items() if each is not None}
            going = [arrival for each in wanted.values() for arrival in each]
            is_new = any(
                to != "top" or (first_rows.get(binding, row) is row and not top.holder(binding))
                for to, binding, _ in going
            )
            comments = []
            if is_new and all(arrival.to != "here" for arrival in going):
                comments = own_comments_in_function(row) if row.block.owner else own_comments(row)
            deliveries[:0] = self._take(row, row.origin.index(node), wanted, comments, may_move[row])
        return [*deliveries, *self._unguard(self._request.bound_for("top"))]

    def _unguard(self, hoisted: set[Binding]) -> list[Delivery]:
        deliveries = []
        for row in self._sections.guarded_rows() if hoisted else ():
            for position, part in reversed(list(enumerate(row.parts))):
                bindings = bindings_of(part) if isinstance(part, ImportNode) else ()
                if wanted := {index: [Arrival("top", each)] for index, each in enumerate(bindings) if each in hoisted}:
                    comments = [] if first_code(row.below()) else comments_above(row)
                    deliveries += self._take(row, position, wanted, comments, False)
        return deliveries

    def _take(
        self, row: Row, position: int, wanted: dict[int, list[Arrival]], comments: list[Row], may_move: bool
    ) -> list[Delivery]:
        """Remove these names of one statement. If nothing is left of its line, `comments` leave with them."""
        block, is_alone = row.block, row.is_one_import
        is_whole = len(wanted) == len(bindings_of(import_at(row, position)))
        parcel = whole_statement(row, position) if is_whole else split_off(row, position, list(wanted))
        if is_whole and is_alone:
            parcel = replace(parcel, above=tuple(other.comment for other in comments))
            block.remove(comments)
        deliveries = _distributed(parcel, list(wanted.values()))
        for to, part in reversed(deliveries):
            if to is None:
                block.insert_before(row, [Row.of(comment) for comment in part.comments if prose_in(comment)])
            elif to == "here" and is_alone:
                (beside,) = part.rows(block, self._habits)
                block.insert_after(row, [beside])
                self._unsettled[beside] = part, may_move
            elif to == "here":
                (beside,) = part.rows(block, self._habits)
                if beside.comment and beside.comment not in row.comment:
                    block.insert_before(row, [Row.of(beside.comment)])
                row.splice(position, [row.parts[position], *beside.parts])
        if is_whole:
            remove_import(row, position)
        return [(to, part) for to, part in deliveries if to != "here"]

    def _deliver(self, to: Destination, parcels: list[Parcel], order: list[Row | None]) -> None:
        if isinstance(to, Below):
            # The statement may be gone, and then the import takes its place.
            earlier = order[: order.index(self._module.row_of(self._request.hosts[to]), 1) + 1]
            anchor = next((row for row in reversed(earlier) if row in self._module.rows), None)
            for parcel in parcels:
                anchor = import_below(self._sections, anchor, parcel)
            return
        if isinstance(to, InFunction):
            run = self._sections.in_function(self._request.hosts[to])
            parcels = [parcel.for_function() for parcel in parcels]
        else:
            run = self._sections.top() if to == "top" else self._sections.guarded()
        for parcel in sorted(parcels, key=lambda parcel: parcel.module != "__future__"):
            for binding in (name.binding for name in parcel.names if to == "top" and not parcel.is_lazy):
                if run.holder(binding, lazily=True) and not run.holder(binding):
                    raise RewriteError(f"`{binding}` is already a lazy import at module level")
            run.add(parcel)

    def _write_hook(self, hook: Hook) -> None:
        module = self._module
        rows = list(map(Row.of, hook.statements(module.unit, usual_quote(self._original.text), self._habits.width)))
        if hook.existing:
            (body,) = module.row_of(hook.existing).blocks
            body.insert_after(body.docstring, rows)
        else:
            append_paragraph(module, rows)


def _distributed(parcel: Parcel, arrivals: Sequence[list[Arrival]]) -> list[Delivery]:
    """One parcel for each statement that the names become. A name that goes to several takes its comments once."""
    groups: dict[tuple[Destination | None, str | None, bool, str], dict[Binding, ListedName]] = defaultdict(dict)
    for name, each in zip(parcel.names, arrivals, strict=True):
        if not each:
            groups[None, None, False, ""][name.binding] = name
        for to, binding, is_lazy in sorted(each, key=lambda arrival: _turn(arrival.to)):
            module = (parcel.module or binding.module) if binding.module == name.binding.module else binding.module
            group = groups[to, module, is_lazy, "" if module else str(binding)]
            text = name.text if binding[1:] == name.binding[1:] else ListedName.of(binding).text
            if twin := group.get(binding):
                comment = joined(twin.comment, name.comment)
                group[binding] = twin._replace(above=twin.above + name.above, comment=comment)
            else:
                group[binding] = name._replace(binding=binding, text=text)
            name = name._replace(above=(), comment="")
    keys = sorted(groups, key=lambda key: _turn(key[0]))
    parts = parcel.divided([list(groups[key].values()) for key in keys])
    return [
        (to, replace(part, module=module, is_lazy=is_lazy, verbatim=part.verbatim if _keeps_layout(part, to) else None))
        for (to, module, is_lazy, _), part in zip(keys, parts, strict=True)
    ]


def _keeps_layout(parcel: Parcel, to: Destination | None) -> bool:
    if not parcel.verbatim or not parcel.names[0].binding.module:
        return False
    (node,) = Row(parcel.verbatim).imports
    name_list = NameList(node)
    if name_list.comments:
        return True
    if to == "here":
        return not name_list.is_aligned
    code = code_of(node)
    return len(parcel.names) > 1 and not isinstance(to, InFunction) and "\n" in code and "\\\n" not in code


def _turn(to: Destination | None) -> tuple[int, int]:
    """The order in which destinations are served, and have a claim on comments."""
    if isinstance(to, InHook | InNewMethod):
        return 4, 0
    if isinstance(to, InFunction | Below):
        return (1 if isinstance(to, InFunction) else 4), to.line
    return {"here": 0, "top": 2, "guarded": 3, None: 5}[to], 0
