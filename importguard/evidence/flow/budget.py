"""How far one definition is followed. In a large class hierarchy it would otherwise be through the whole project."""

from importguard.evidence.flow.holders import Holder
from importguard.evidence.flow.meanings import Meanings
from importguard.evidence.reasons import Reason
from importguard.graph.modules import Module

TOO_FAR = Reason("it is passed to more places than importguard follows", True)

_MOST_HOLDERS = 15_000
_MOST_FILES = 200
_MOST_USERS = 300
"""The files that are opened to see what they do with a holder."""


class Budget:
    def __init__(self, meanings: Meanings) -> None:
        self._meanings = meanings
        self._holders = 0
        self._files: set[Module] = set()
        self._users: set[Module] = set()

    def allows(self, holder: Holder) -> bool:
        """If so, following it is counted."""
        if len(self._files) > _MOST_FILES or self._holders > _MOST_HOLDERS:
            return False
        self._holders += 1
        self._files.add(holder.module)
        if holder.variable.isidentifier():
            users = self._users.union(self._meanings.users(holder.module, holder.variable))
            if len(users) > _MOST_USERS:
                return False
            self._users = users
        return True
