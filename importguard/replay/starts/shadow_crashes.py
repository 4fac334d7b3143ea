"""Follow what a start is sure to import, up to the first use of a name that a shadowing file lacks."""

from importguard.graph.modules import Module
from importguard.replay.events import Failure, Site
from importguard.replay.starts.first_folder import FirstFolder
from importguard.replay.starts.outside_uses import OutsideUse, Uses, observed_uses, scanned_uses
from importguard.replay.starts.running import in_files
from importguard.replay.starts.start import Start


class _Ended(Exception):
    def __init__(self, failure: Failure | None) -> None:
        self.failure = failure


class ShadowCrashes:
    def __init__(self, folder: FirstFolder) -> None:
        self._folder = folder
        self._uses: dict[Module, Uses] = {}
        self._seen: set[Module | str] = set()

    def of(self, start: Start, main: Uses) -> Failure | None:
        """`main` are the uses of the start's script or code."""
        self._seen = set()
        try:
            if start.runs_module:
                self._outside("runpy", ())
            for module in start.imports[-1].lineage if start.imports else ():
                self._module(module, ())
            self._follow(main, ())
        except _Ended as ended:
            failure = ended.failure
            if failure and failure.victim and not failure.sites:
                failure = failure._replace(sites=(Site(failure.victim, 1),))
            return failure and in_files(failure, self._folder.traces.snapshot.modules.by_path)
        except RecursionError:
            pass
        return None

    def _module(self, module: Module, above: tuple[Site, ...]) -> None:
        folder = self._folder
        if module not in self._uses:
            is_near = any(folder.suspect(record.module) for record in module.scan.imports)
            # A neighbour may be there to set up `sys.path`.
            is_near |= module in folder.entries.values() and any(each.module == "sys" for each in module.scan.imports)
            self._uses[module] = (
                observed_uses(folder.traces, module, folder.suspects) if is_near else scanned_uses(module)
            )
        if module not in self._seen:
            self._seen.add(module)
            self._follow(self._uses[module], above)

    def _follow(self, uses: Uses, above: tuple[Site, ...]) -> None:
        if uses.edits_path:
            raise _Ended(None)
        for use in uses.sure:
            sites = above + use.sites
            loaded = self._folder.loaded_by(use.sites[-1].module, use.dotted, use.names)
            for each in loaded:
                self._module(each, sites)
            if shadow := self._folder.suspect(use.dotted):
                self._take(shadow, use._replace(sites=sites), "")
            elif not loaded and use.dotted[0] != ".":
                for dotted in (use.dotted, *(f"{use.dotted}.{name}" for name in use.names)):
                    self._outside(dotted, sites)

    def _outside(self, dotted: str, sites: tuple[Site, ...]) -> None:
        if dotted not in self._seen:
            self._seen.add(dotted)
            for need in self._folder.needs_of(dotted):
                if shadow := self._folder.suspect(need.module):
                    self._module(shadow, sites)
                    self._take(
                        shadow, OutsideUse(sites, need.module, (need.name,) if need.name else (), need.error), dotted
                    )
                else:
                    self._outside(need.module, sites)

    def _take(self, shadow: Module, use: OutsideUse, taker: str) -> None:
        head, _, rest = use.dotted.partition(".")
        found = f"`{taker}` imports `{head}` and gets {shadow.path}" if taker else f"`{head}` is {shadow.path}"
        if rest and self._folder.lacks_submodule(shadow, rest):
            raise _Ended(Failure("ModuleNotFoundError", use.sites, f"{found}, which has no `{use.dotted}`", shadow))
        for name in () if rest else use.names:
            if self._folder.lacks(shadow, name):
                what = "cannot be called" if use.error == "TypeError" else f"has no `{name}`"
                raise _Ended(Failure(use.error, use.sites, f"{found}, which {what}", shadow))
