"""Whether a module depends on what another changes when it is imported."""

import re

from importguard.evidence.bodies import Bodies
from importguard.evidence.flow.changes import Effect
from importguard.evidence.flow.effects import Effects
from importguard.evidence.flow.files import Definition
from importguard.evidence.flow.libraries import canonical
from importguard.evidence.flow.meanings import Meanings
from importguard.graph.modules import Module
from importguard.sources.standard_library import is_standard
from importguard.syntax.mentions import word_offsets

ENVIRONMENT = ("os.environ", "os.putenv", "dotenv.")


def may_be_met(effect: Effect, modules: set[Module]) -> bool:
    """Whether these files may meet a change outside the project. One to a library needs an import of it."""
    top = effect.name.partition(".")[0]
    imported = {record.module.partition(".")[0] for module in modules for record in module.scan.imports}
    return is_standard(top) or top in map(canonical, imported) or "." not in effect.name


class EffectUsers:
    def __init__(self, meanings: Meanings, effects: Effects) -> None:
        self._meanings = meanings
        self._texts = meanings.texts
        self._effects = effects
        self._accessors: dict[tuple[Module, str], tuple[set[str], set[str]]] = {}

    def touches(self, user: Module, effect: Effect) -> bool:
        """Whether the file names the changed thing at all."""
        if effect.module:
            return user is effect.module or bool(self._taken(user, effect.module, effect.name))
        text = self._texts.of(user)
        if effect.name.startswith(ENVIRONMENT):
            return bool(re.search(r"\b(?:environ|getenv)\b", text))
        return effect.is_sure and "." in effect.name and effect.name in text

    def readers(self, effect: Effect) -> set[Module]:
        """The other files that do more than add to it."""
        home = effect.module
        if not home:
            return set()
        names = self._accessors_of(home, effect.name)[1]
        return {user for name in names for user in self._meanings.users(home, name)} - {home}

    def _taken(self, user: Module, home: Module, variable: str) -> list[str]:
        """The names of `home` by which the user may reach one of its variables."""
        text = f"\n{self._texts.of(user)}"
        names = (name for name in self._accessors_of(home, variable)[0] if any(word_offsets(text, name)))
        return [name for name in names if user in self._meanings.users(home, name)]

    def _accessors_of(self, home: Module, variable: str) -> tuple[set[str], set[str]]:
        """The names in a module through which a variable is reached: all, and those that do not only add to it."""
        if (home, variable) not in self._accessors:
            flow = self._meanings.flow(home)
            tops = [made for made in flow.top.by_scope.values() if not made.parent] if flow else []
            names = Bodies.of(self._texts, home).leading_to([variable])
            writers = {made.name for made in tops if made.name in names and self._writes(made, home, variable)}
            self._accessors[home, variable] = names, names - writers
        return self._accessors[home, variable]

    def _writes(self, made: Definition, home: Module, variable: str) -> bool:
        flow = self._meanings.flow(home)
        functions = [made, *flow.defined_in(made)] if flow and not made.is_class else []
        return any(effect[:2] == (home, variable) for each in functions for effect in self._effects.of_function(each))
