"""Private: what a run could not see, which is said on stderr beside its answer."""

from collections.abc import Iterator

from importguard.graph.snapshot import Snapshot
from importguard.sources.paths import Paths


def unread_manifests(snapshot: Snapshot, paths: Paths) -> Iterator[str]:
    """Of the root and its members only: a broken one elsewhere is a template or a test's input."""
    for member in (each for each in snapshot.sources.distributions if each.is_member):
        yield from (f"what {paths.show(path)} declares is not known: it {why}" for path, why in member.problems)


def unread_files(snapshot: Snapshot, paths: Paths) -> Iterator[str]:
    """For a command that has no findings, and so no IG000."""
    for path, error in sorted(snapshot.unreadable.items()):
        yield f"{paths.at(path, error.line)}: cannot analyse this file: {error.reason}"


def mistaken_roots(snapshot: Snapshot) -> Iterator[str]:
    """A package that is given as a source root loses its name, and all imports of it look like a library's."""
    modules = snapshot.modules
    for root in snapshot.config.source_roots:
        above, _, name = root.rpartition("/")
        inside = (module for path, module in modules.by_path.items() if path.startswith(f"{root}/"))
        named = ((each, x.module) for each in inside for x in each.scan.imports if x.module.startswith(f"{name}."))
        if any(not modules.resolve(each, x).module and x.split(".")[1] in each.root.modules for each, x in named):
            yield f'`{name}` is imported as a package, so source-roots should list "{above or "."}" in its place'
