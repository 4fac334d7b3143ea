"""The facts that are known of every file."""

from msgspec import Struct

from importguard.facts.imports import Import

FUTURE_ANNOTATIONS = 1
MODULE_GETATTR = 2
LAZY_IMPORTS = 4
COMPUTES_IMPORTS = 8
"""It may import by a name that it does not spell out."""
EDITS_SYS_MODULES = 16
SUPPLIES_SUBMODULES = 32
"""It may offer submodules that are no files in its folder."""
EDITS_IMPORTING = EDITS_SYS_MODULES | SUPPLIES_SUBMODULES
EXTENDS_PATH = 64
"""It shares its package with folders of the same name elsewhere, as by `pkgutil.extend_path`."""
TESTS_FOR_MAIN = 128
RESOLVES_ANNOTATIONS = 256
"""It may have a library evaluate an annotation that names a `guarded` name, its own or that of a model."""
ACTS_BEFORE_IMPORTS = 512
"""Some other code may run before its last import does."""
FILLS_MODULES = 1024
"""It may bind names in a module that it looks up, as a metaclass does in `sys.modules[cls.__module__]`."""
FILLS_GLOBALS = 2048
"""It stores in its `globals()`, perhaps in a function that others call to add their names."""

NO_SUSPECTS, SUSPECT_ANNOTATIONS, SUSPECT_CODE = range(3)
"""Where a file may evaluate a name that it imports for type checkers only."""

ITEMS = "[]"
"""Follows a name among the `stored_attributes` where an imported container is changed, as by `FLAGS["a"] = 1`."""


class Directive(Struct, frozen=True, array_like=True, gc=False):
    """An `# importguard:` comment."""

    line: int
    column: int
    statement_line: int
    """The first line of the import that it stands in, else its own line."""
    codes: list[str] | None
    """The rules that it ignores, empty for all of them; None for `keep`."""


class Scan(Struct, frozen=True, array_like=True, gc=False):
    imports: list[Import]
    flags: int = 0
    dotted_strings: tuple[str, ...] = ()
    """Its strings that could be the name of a module, or of something in one."""
    stored_attributes: tuple[str, ...] = ()
    """Names that running the module may assign on some other object, as in `settings.DEBUG = True`.

    Where that object is imported, `settings.DEBUG` is listed too, by the last part of the owner's own name,
    and `settings.*` if `setattr` computes the name.
    """
    guarded: tuple[str, ...] = ()
    """Names that it imports under `TYPE_CHECKING` only."""
    type_only_suspicion: int = NO_SUSPECTS
    directives: list[Directive] = []
    minor_version: int = 0
    """The lowest Python 3 version that its syntax needs, where that matters to the replay."""
    declared: tuple[str, ...] = ()
    """Names that it may define or assign under `TYPE_CHECKING`, and perhaps elsewhere too."""

    def keeps(self, *lines: int) -> bool:
        """Whether `# importguard: keep` stands in an import that starts on one of these lines."""
        return any(each.codes is None and each.statement_line in lines for each in self.directives)
