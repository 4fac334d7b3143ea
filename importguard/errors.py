"""The failures that importguard explains instead of showing a traceback."""


class ImportGuardError(Exception):
    """importguard could not run. The message names the cause."""


class UnreadableSourceError(Exception):
    """One file cannot be read, decoded or parsed. The rest of the analysis goes on."""

    def __init__(self, reason: str, line: int = 1) -> None:
        super().__init__(reason)
        self.reason = reason
        self.line = line
