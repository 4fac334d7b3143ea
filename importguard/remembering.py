"""Private: answer a check from the cache when nothing that it depends on has changed."""

import contextlib
import dataclasses
import hashlib
import json
import os
from typing import TYPE_CHECKING, Any, TypeVar

from importguard.project.sources import UNHASHED
from importguard.results import Crash, Cut, Finding, Frame, Report
from importguard.rules.baseline import read_baseline
from importguard.workspace import Workspace

if TYPE_CHECKING:
    from importguard.facts.store import Progress

T = TypeVar("T")

_KEPT_REPORTS = 8
_NEEDS_SETTINGS = "settings"
"""Stands in for a report whose key goes on with the state of the configuration and data files."""
_ITEM_TYPES = {"findings": Finding, "crashes": Crash, "swallowed": Crash, "chain": Frame, "cycle": Frame, "cuts": Cut}


def remembered_report(workspace: Workspace, since: str | None, progress: "Progress | None" = None) -> Report:
    commit = None
    if since is not None:
        from importguard.project.git import merge_base

        commit = merge_base(workspace.config.root, since)
    key = _key(workspace, commit)
    reports = workspace.cache.load("reports") if workspace.cache and key else {}
    stamps = _settings_stamps(workspace) if reports.get(key) == _NEEDS_SETTINGS else ""
    if key + stamps in reports:
        return _build(Report, json.loads(reports[key + stamps]))
    from importguard.checking import Checker

    checker = Checker(workspace, progress)
    report = checker.report(commit)
    checker.save()
    if workspace.cache and key and checker.store.trustworthy:
        if checker.store.read_settings:
            reports[key] = _NEEDS_SETTINGS
            key += stamps or _settings_stamps(workspace)
        reports[key] = json.dumps(dataclasses.asdict(report))
        workspace.cache.save("reports", dict(list(reports.items())[-_KEPT_REPORTS:]))
    return report


def _key(workspace: Workspace, commit: str | None) -> str:
    """A digest of every input of a check; empty when a file has no lasting identity."""
    identities, listing = workspace.sources.identities, workspace.sources.listing
    contents = "".join(identities.values())
    if not workspace.cache or UNHASHED in contents:
        return ""
    folders = [sorted(each) for each in (listing.opaque, listing.project_folders, listing.skipped_folders)]
    surroundings = [*folders, sorted(listing.ignore_files.items()), sorted(listing.problems.items())]
    settings = [workspace.config, workspace.paths, workspace.notices, read_baseline(workspace.config.root), commit]
    return _digest("\0".join([*identities, contents, repr(surroundings), repr(settings)]))


def _settings_stamps(workspace: Workspace) -> str:
    stamps = []
    for path in sorted(workspace.sources.listing.settings):
        with contextlib.suppress(OSError):
            status = os.stat(os.path.join(workspace.config.root, path))
            stamps.append((path, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return _digest(repr(stamps))


def _digest(text: str) -> str:
    return hashlib.sha1(text.encode("utf-8", "surrogatepass"), usedforsecurity=False).hexdigest()


def _build(kind: type[T], fields: dict[str, Any]) -> T:
    for name, value in fields.items():
        if isinstance(value, list):
            fields[name] = tuple(_build(_ITEM_TYPES[name], item) if name in _ITEM_TYPES else item for item in value)
    return kind(**fields)
