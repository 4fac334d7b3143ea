"""The lines that, as their file loads, count on what another module has changed before."""

import re
from collections.abc import Collection, Iterable

from importguard.evidence.bodies import Bodies
from importguard.evidence.effect_users import ENVIRONMENT
from importguard.evidence.flow.changes import Effect
from importguard.evidence.flow.meanings import Meanings
from importguard.evidence.touches import Changes, Touch, touches_in
from importguard.graph.modules import Module

_READS_ENVIRONMENT = ("environ", "getenv")
_KEY = re.compile(r"""environ(?:\[|\.setdefault\()["'](\w+)["']""")
_SETS_LOGGING_UP = ("logging.basicConfig", "logging.config.")
_LOGS = ("basicConfig", "critical", "debug", "error", "info", "warning")
_MAKES_AN_INSTANCE = re.compile(r"\s*(?!class |@|\s|[\w.]+\.\w+ *=[^=]).*\b[A-Z]\w*\(")
_MOST_NAMES = 30


class EarlyUsers:
    def __init__(self, meanings: Meanings) -> None:
        self._meanings = meanings
        self._texts = meanings.texts
        self._changes: dict[tuple[Module, Module, str], tuple[Changes, bool]] = {}
        self._reached: dict[tuple[Module, str], dict[Module, set[str]]] = {}

    def possible(self, effect: Effect) -> Collection[Module]:
        """The files whose code on import may come upon it."""
        if effect.module:
            return () if effect.is_faint else self._reaching(effect.module, effect.name)
        if effect.name.startswith(ENVIRONMENT):
            return dict.fromkeys(each for word in _READS_ENVIRONMENT for each in self._texts.having(word))
        return self._texts.having("logging") if effect.name.startswith(_SETS_LOGGING_UP) else ()

    def lines_on_import(self, user: Module, effect: Effect, writer: Module, line: int, is_entry: bool) -> list[int]:
        """Where one of those reads what the writer changes on that line, or adds to it in an order that matters."""
        statement = self._texts.derived(writer, "lines", lambda: self._texts.of(writer).split("\n"))[line - 1]
        taken: list[int] = []
        if effect.module:
            found = self._depending(user, effect.module, effect.name, writer, statement)
            if re.search(rf"\.{re.escape(effect.name)} *=[^=]", statement):
                taken = [each.line for each in user.scan.imports if effect.name in each.names and not each.flags]
        elif effect.name.startswith(ENVIRONMENT):
            is_other = (key := _KEY.search(statement)) and key[1] not in self._texts.of(user)
            found = [] if is_other else self._touches(user, self._bodies(user).closely_leading_to(_READS_ENVIRONMENT))
        else:
            found = [each for each in self._touches(user, _LOGS) if each.role.method == each.name]
        return [*taken, *(each.line for each in found if is_entry or not each.is_script_only)]

    def _depending(self, user: Module, home: Module, variable: str, writer: Module, statement: str) -> list[Touch]:
        reaching = self._reaching(home, variable)
        if (key := (writer, home, variable)) not in self._changes:
            made = Changes(self._touches(writer, reaching.get(writer, ())))
            self._changes[key] = made, self._keeps_order(home, variable, set(made.keys))
        names, (changes, keeps_order) = reaching[user], self._changes[key]
        touches, classes = self._touches(user, names), self._bodies(home).classes
        if _MAKES_AN_INSTANCE.match(statement) and variable in classes:
            # Such a class counts or keeps its instances, which only its attributes show.
            touches = [each for each in touches if each.is_asked or each.name not in classes]
        return [each for each in touches if changes.matter_to(each, names, keeps_order)]

    def _keeps_order(self, home: Module, variable: str, methods: set[str]) -> bool:
        """Whether the variable is a list, or one of these methods, or a hook for subclasses, appends to one."""
        functions = "|".join(sorted(methods - {""} | {"__init_subclass__"}))
        in_function = rf"^( *)def (?:{functions})\(.*(?:\n+\1[ )].*)*?"
        return bool(self._texts.find(home, rf"(?m)(?:\b{re.escape(variable)}|{in_function})\.(?:append|insert)\("))

    def _touches(self, module: Module, names: Iterable[str]) -> list[Touch]:
        def find() -> list[Touch]:
            parsed = self._texts.parsed(module, whole=False) if wanted else None
            return touches_in(parsed, wanted) if parsed else []

        wanted = frozenset(names)
        return self._texts.derived(module, (touches_in, wanted), find)

    def _bodies(self, module: Module) -> Bodies:
        return Bodies.of(self._texts, module)

    def _reaching(self, home: Module, variable: str) -> dict[Module, set[str]]:
        """For each file, the names through which it gets at the variable, also by way of another file's functions."""
        if (home, variable) not in self._reached:
            found = self._reached[home, variable] = {home: self._bodies(home).closely_leading_to([variable])}
            for name in [variable, *sorted(found[home] - {variable})[:_MOST_NAMES]]:
                spellings = self._meanings.spellings(home, name)
                for user in self._meanings.users(home, name):
                    found[user] = found.get(user, set()) | self._bodies(user).closely_leading_to(spellings)
            for helper, names in list(found.items()):
                own = sorted(names & self._bodies(helper).defined)[:_MOST_NAMES] if helper is not home else []
                for user in self._texts.importers.get(helper, ()) if own else ():
                    if taken := [name for name in own if name in self._texts.of(user)]:
                        found[user] = found.get(user, set()) | self._bodies(user).closely_leading_to(taken)
        return self._reached[home, variable]
