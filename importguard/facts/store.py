"""Facts on demand, remembered by the content that they came from."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, TypeVar

from importguard.errors import UnreadableSourceError
from importguard.facts.cache import Cache
from importguard.facts.encoding import decode_answer, decode_fact, encode_answer, encode_fact, join_facts, split_facts
from importguard.facts.kinds import OPEN_FILES, Fact, SourceFile, Survey, Unreadable
from importguard.facts.workers import Job, Urgency, Worker, available_cores, warn_of_failure
from importguard.sources.files import UNHASHED, Sources, digest

T = TypeVar("T")
Progress = Callable[[int, int], None]
"""Told how many files of how many are done."""
Wanted = Mapping[str, Iterable[Fact[object]]]
"""Facts by path."""

FACTS = "facts"
"""The cache file. It holds the facts of each identity, and its edition."""
EDITION = "edition"
_RESULTS = "results"

_BYTES_PER_WORKER = 700_000
_MAX_WORKERS = 15


class FactStore:
    """Shared by every version of the project that one run looks at."""

    def __init__(self, cache: Cache | None = None, progress: Progress | None = None) -> None:
        self._cache = cache
        self._progress = progress
        table = cache.load(FACTS) if cache else {}
        self.edition = table.pop(EDITION, "")
        """Changes whenever the facts on disk do."""
        self.results = cache.load(_RESULTS).get(self.edition, "") if cache else ""
        """What was saved with the facts, having been worked out from them."""
        self._encoded = defaultdict(dict, {identity: split_facts(text) for identity, text in table.items()})
        self._answers: dict[str, dict[Fact[object], Any]] = defaultdict(dict)
        self._is_saved = True
        self._files: dict[str, SourceFile] = {}
        self._workers: list[Worker] = []
        self._scanned_by_workers = 0
        self.checkpoint: Callable[[], None] | None = None
        """Called before each fact is given out. By raising, it ends work that is no longer wanted."""
        self.trustworthy = True
        """False once a file is seen to have changed since it was hashed. Nothing is saved then."""

    def get(self, sources: Sources, path: str, fact: Fact[T]) -> T | Unreadable:
        if self.checkpoint:
            self.checkpoint()
        identity = sources.identities[path]
        answer: T | Unreadable | None = self._answers[identity].get(fact)
        if answer is None:
            self._gather()
            answer = self.known(identity, fact)
            if answer is None:
                answer = self._answers[identity][fact] = fact.answer(self._file(sources, path))
                self._is_saved = False
        return answer

    def known(self, identity: str, fact: Fact[T]) -> T | Unreadable | None:
        """A fact that has been taken already, perhaps from a version that is gone."""
        answers = self._answers[identity]
        if fact not in answers and (encoded := self._encoded[identity].get(encode_fact(fact))):
            answers[fact] = decode_answer(fact, encoded)
        answer: T | Unreadable | None = answers.get(fact)
        return answer

    def taken(self, identity: str) -> set[Fact[object]]:
        return {*self._answers[identity], *map(decode_fact, self._encoded[identity])}

    def retain(self, identities: Collection[str]) -> None:
        """Forget every other version of every file."""
        self._dismiss()
        for table in self._encoded, self._answers, self._files:
            for identity in table.keys() - identities:
                del table[identity]

    def close_files(self) -> None:
        """Free the texts that were kept for further questions, once most have been asked."""
        self._files.clear()

    def prepare(self, sources: Sources) -> None:
        """Start the workers that the first facts are worth, so that they are ready when those are asked for."""
        self._hire(sources, [path for path, identity in sources.identities.items() if identity not in self._encoded], 1)

    def prefetch(self, sources: Sources, wanted: Wanted, cost: float = 1) -> None:
        """Take these facts, on several cores if that pays. `cost` is per byte, relative to a scan."""
        if jobs := sorted(self._jobs(sources, wanted), key=lambda job: sources.size(job[0])):
            self._hire(sources, [path for path, _, _ in jobs], cost)
            # Workers begin with the smallest files and this process with the largest, until they meet. Nobody waits.
            self._share(jobs[:-1], Urgency.NOW)
            try:
                self._take(sources, jobs[::-1])
            finally:
                for worker in self._workers:
                    worker.order([], Urgency.NOW)

    def expect(self, sources: Sources, wanted: Wanted, cost: float, urgency: Urgency) -> None:
        """Have other cores take these facts meanwhile, in order, if that pays."""
        jobs = self._jobs(sources, wanted)
        self._hire(sources, [path for path, _, _ in jobs], cost)
        self._share(jobs, urgency)

    def read(self, sources: Sources, path: str) -> bytes:
        data, identity = sources.read(path), sources.identities.get(path, UNHASHED)
        if not identity.startswith(UNHASHED) and digest(data) != identity:
            self.trustworthy = False
        return data

    def save(self, sources: Sources, results: Callable[[], str] = str) -> None:
        """Keep the facts of the files that exist now, and the results that rest on them."""
        self._dismiss()
        if not self._cache or not self.trustworthy or (self._is_saved and self.edition):
            return
        self.edition, self._is_saved = os.urandom(8).hex(), True
        self._cache.save(_RESULTS, {self.edition: results()})
        table = {EDITION: self.edition}
        for identity in sources.identities.values():
            encoded = self._encoded[identity]
            for fact, answer in self._answers[identity].items():
                if (key := encode_fact(fact)) not in encoded:
                    encoded[key] = encode_answer(answer)
            if not identity.startswith(UNHASHED):
                table[identity] = join_facts(encoded)
        self._cache.save(FACTS, table)

    def _jobs(self, sources: Sources, wanted: Wanted) -> list[Job]:
        self._gather()
        jobs: dict[str, Job] = {}
        for path, facts in wanted.items():
            identity = sources.identities[path]
            is_new = identity not in self._encoded and identity not in self._answers
            missing = [*facts] if is_new else [fact for fact in facts if not self._has(identity, fact)]
            if missing and sources.on_disk.get(path) == identity:
                # Of two files with the same text, the second gets what the first lacks when it is asked for.
                jobs.setdefault(identity, (path, identity, missing))
        return list(jobs.values())

    def _hire(self, sources: Sources, paths: list[str], cost: float) -> None:
        """As many as have a free core, and would each have enough to do beside this process."""
        worth = min(int(cost * sum(map(sources.size, paths)) / _BYTES_PER_WORKER), len(paths)) - 1
        try:
            while len(self._workers) < min(worth, _MAX_WORKERS) and len(self._workers) + 1 < available_cores():
                self._workers.append(Worker(sources.root))
        except OSError as error:
            warn_of_failure(error.strerror or str(error))

    def _share(self, jobs: list[Job], urgency: Urgency) -> None:
        for place, worker in enumerate(self._workers):
            if share := jobs[place :: len(self._workers)]:
                worker.order(share, urgency)

    def _gather(self) -> None:
        for worker in self._workers:
            for identity, fact, text in worker.results():
                self._encoded[identity][encode_fact(fact)] = text
                self._is_saved = False
                # Every scan will be needed, so it is decoded now, while the other cores are still busy.
                if isinstance(fact, Survey) and fact not in self._answers[identity]:
                    self._answers[identity][fact] = decode_answer(fact, text)
                    self._scanned_by_workers += 1

    def _dismiss(self) -> None:
        while self._workers:
            self._workers.pop().close()

    def _has(self, identity: str, fact: Fact[object]) -> bool:
        return fact in self._answers[identity] or encode_fact(fact) in self._encoded[identity]

    def _take(self, sources: Sources, jobs: list[Job]) -> None:
        self._scanned_by_workers = 0
        for done, (path, identity, facts) in enumerate(jobs, 1):
            if self._workers and not self._has(identity, facts[-1]):
                self._gather()
            if missing := [fact for fact in facts if not self._has(identity, fact)]:
                # The largest files come first, and are the likeliest to be asked about again.
                is_kept = identity in self._files or len(self._files) < OPEN_FILES
                file = self._file(sources, path) if is_kept else self._open(sources, path)
                self._answers[identity].update((fact, fact.answer(file)) for fact in missing)
                self._is_saved = False
                if self._progress:
                    self._progress(min(done + self._scanned_by_workers, len(jobs)), len(jobs))

    def _file(self, sources: Sources, path: str) -> SourceFile:
        identity = sources.identities[path]
        self._files[identity] = self._files.pop(identity) if identity in self._files else self._open(sources, path)
        if len(self._files) > OPEN_FILES:
            del self._files[next(iter(self._files))]
        return self._files[identity]

    def _open(self, sources: Sources, path: str) -> SourceFile:
        def read() -> bytes:
            try:
                return self.read(sources, path)
            except UnreadableSourceError:
                self.trustworthy = False
                raise

        return SourceFile(read)
