"""What the replay learns of a module does not depend on which modules it looked at before."""

import random

from importguard.facts.runtime import analysis_settings
from importguard.facts.store import FactStore
from importguard.graph.snapshot import Snapshot
from importguard.replay.traces import Traces
from importguard.workspace import Overrides, open_workspace
from tests.generators.package_generator import generate
from tests.generators.package_model import render
from tests.support import write_project


def summaries(snapshot, modules):
    traces = Traces(snapshot)
    found = {module: traces.trace(module) for module in modules}
    return {module: (trace.events, trace.irregular, trace.complete) for module, trace in found.items()}


def test_traces_are_the_same_in_any_order(tmp_path):
    differing = []
    for seed in range(80):
        workspace = open_workspace(write_project(tmp_path / str(seed), render(generate(seed))), Overrides(), False)
        with analysis_settings():
            snapshot = Snapshot(workspace.config, workspace.sources, FactStore())
            modules = list(snapshot.modules.by_path.values())
            orders = [modules, modules[::-1], random.Random(seed).sample(modules, len(modules))]
            first, *others = (summaries(snapshot, order) for order in orders)
        if any(other != first for other in others):
            differing.append(seed)
    assert not differing
