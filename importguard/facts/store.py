"""Facts on demand, remembered by the content that they came from."""

import contextlib
import json
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from importguard.errors import UnreadableSourceError
from importguard.facts.cache import Cache
from importguard.project.sources import UNHASHED, Sources, digest

if TYPE_CHECKING:
    from importguard.facts.extract import Extractor
    from importguard.facts.workers import Job, Worker

Progress = Callable[[int, int], None]
"""Told how many files of how many are done."""

_BYTES_PER_WORKER = 700_000
_MAX_WORKERS = 15
_KEPT_EXTRACTORS = 500


class FactStore:
    """Shared by every version of the project that one run looks at."""

    def __init__(self, cache: Cache | None = None, progress: Progress | None = None) -> None:
        self._cache = cache
        self._progress = progress
        self._encoded = cache.load("facts") if cache else {}
        self._stored = len(self._encoded)
        self._decoded: dict[str, Any] = {}
        self._extractors: dict[str, Extractor] = {}
        self._background: Worker | None = None
        self.trustworthy = True
        """False once a file is seen to have changed since it was hashed. Nothing is saved then."""
        self.read_settings = False
        """True once an answer depends on the configuration and data files too."""
        self.read_whole: set[str] = set()
        """The files on whose whole text an answer depends, beyond their facts."""
        self.names_sought: set[str] = set()
        """Every name that the replay has looked for in any scope."""

    def get(self, sources: Sources, path: str, request: str) -> Any:
        """One fact; see `Extractor` for the kinds. Raises `UnreadableSourceError`."""
        key = f"{sources.identities[path]} {request}"
        fact = self._decoded.get(key)
        if fact is None:
            if self._background and key in self._background.keys:
                self._collect()
            encoded = self._encoded.get(key)
            fact = json.loads(encoded) if encoded else self._extractor(sources, path)(request)
            self._decoded[key] = fact
        if isinstance(fact, dict) and "unreadable" in fact:
            raise UnreadableSourceError(*fact["unreadable"])
        return fact

    def prefetch(self, sources: Sources, wanted: Mapping[str, Iterable[str]], cost: float = 1) -> None:
        """Take these facts by path, on several cores if that pays. `cost` is per byte, relative to a scan."""
        self._collect()
        jobs = self._jobs(sources, wanted)
        if not jobs:
            return
        from importguard.facts.workers import Worker, available_cores

        work = cost * sum(sources.size(path) for path, _, _ in jobs)
        shares = max(min(available_cores(), _MAX_WORKERS + 1, int(work / _BYTES_PER_WORKER), len(jobs)), 1)
        jobs.sort(key=lambda job: -sources.size(job[0]))
        with contextlib.ExitStack() as stack:
            workers = []
            with contextlib.suppress(OSError):
                for share in range(1, shares):
                    workers.append(Worker(sources.root, jobs[share::shares]))
                    stack.callback(workers[-1].close)
            self._take(sources, jobs[::shares], len(jobs))
            for worker in workers:
                self._encoded.update(worker.results())

    def start(self, sources: Sources, wanted: Mapping[str, Iterable[str]], cost: float) -> None:
        """Have another core take these facts meanwhile, if that pays."""
        self._collect()
        jobs = self._jobs(sources, wanted)
        if cost * sum(sources.size(path) for path, _, _ in jobs) > _BYTES_PER_WORKER:
            from importguard.facts.workers import Worker, available_cores

            with contextlib.suppress(OSError):
                if available_cores() > 1:
                    self._background = Worker(sources.root, jobs)

    def read(self, sources: Sources, path: str) -> bytes:
        data, identity = sources.read(path), sources.identities[path]
        if not identity.startswith(UNHASHED) and digest(data) != identity:
            self.trustworthy = False
        return data

    def requests(self) -> dict[str, list[str]]:
        """The facts that were asked for, by identity. Scans are left out, since every file has one."""
        found: dict[str, list[str]] = {}
        for identity, _, request in (key.partition(" ") for key in self._decoded):
            if request != "scan":
                found.setdefault(identity, []).append(request)
        return found

    def save(self, sources: Sources) -> None:
        """Keep the facts of the files that exist now."""
        self._collect()
        new = self._decoded.keys() - self._encoded.keys()
        if not self._cache or not self.trustworthy or not (new or len(self._encoded) > self._stored):
            return
        encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
        self._encoded.update((key, encode(self._decoded[key])) for key in new)
        current = {identity for identity in sources.identities.values() if not identity.startswith(UNHASHED)}
        self._cache.save("facts", {key: fact for key, fact in self._encoded.items() if key[:40] in current})
        self._stored = len(self._encoded)

    def _jobs(self, sources: Sources, wanted: Mapping[str, Iterable[str]]) -> "list[Job]":
        jobs: dict[str, Job] = {}
        for path, requests in wanted.items():
            identity = sources.identities[path]
            missing = [each for each in requests if not self._has(f"{identity} {each}")]
            if missing and sources.on_disk.get(path) == identity:
                twin = jobs.setdefault(identity, (path, identity, []))
                twin[2].extend(each for each in missing if each not in twin[2])
        return list(jobs.values())

    def _collect(self) -> None:
        worker, self._background = self._background, None
        if worker:
            with contextlib.closing(worker):
                self._encoded.update(worker.results())

    def _has(self, key: str) -> bool:
        return key in self._encoded or key in self._decoded

    def _take(self, sources: Sources, jobs: "list[Job]", total: int) -> None:
        for done, (path, identity, requests) in enumerate(jobs, 1):
            # The largest files come first, and are the likeliest to be asked about again.
            is_kept = identity in self._extractors or len(self._extractors) < _KEPT_EXTRACTORS
            extract = self._extractor(sources, path) if is_kept else self._new_extractor(sources, path)
            for request in requests:
                self._decoded[f"{identity} {request}"] = extract(request)
            if self._progress:
                self._progress(done * total // len(jobs), total)

    def _extractor(self, sources: Sources, path: str) -> "Extractor":
        identity = sources.identities[path]
        is_kept = identity in self._extractors
        self._extractors[identity] = self._extractors.pop(identity) if is_kept else self._new_extractor(sources, path)
        if len(self._extractors) > _KEPT_EXTRACTORS:
            del self._extractors[next(iter(self._extractors))]
        return self._extractors[identity]

    def _new_extractor(self, sources: Sources, path: str) -> "Extractor":
        from importguard.facts.extract import Extractor

        def read() -> bytes:
            try:
                return self.read(sources, path)
            except UnreadableSourceError:
                self.trustworthy = False
                raise

        return Extractor(read)
