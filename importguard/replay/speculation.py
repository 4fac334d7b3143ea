"""Follow an import that runs on some paths only, without splitting the run in two."""

from collections.abc import Callable

from importguard.replay.events import MAY_NOT_RUN, Abandoned, Doubt, Raised
from importguard.replay.machine import Machine


def speculate(m: Machine, load: Callable[[], None]) -> None:
    """Carry out the import, then forget that it ran: what it loaded is only `Machine.maybe` loaded from here on.

    An error that was caught on the way is forgotten too. Its doubt earns the tangle a second look, without shortcuts.
    """
    site, before = m.sites()[-1], (m.disturbance, len(m.swallowed), set(m.failed))
    started, live, finished = dict(m.started), m.live, m.finished
    branches, doubted, outer = m.branches, m.doubted, m.outer_branches
    m.outer_branches, m.branches, m.doubted = m.uncertainty, [], []
    error: Raised | Abandoned | None = None
    try:
        load()
    except (Raised, Abandoned) as raised:
        error = raised
    m.branches, m.doubted, m.outer_branches = branches, doubted + m.doubted, outer
    if isinstance(error, Raised):
        if m.may_catch(error) or (m.attempts and not error.cyclic):
            m.require_certainty()
    elif error:
        m.require_certainty()
    else:
        if (m.disturbance, len(m.swallowed), m.failed) != before:
            m.doubts.append(Doubt(site, MAY_NOT_RUN))
        loaded = (module for module in live if module not in started and (module in m.started or module not in m.live))
        m.maybe = {**dict.fromkeys(loaded, site), **m.maybe}
    m.started, m.live, m.finished = started, live, finished
    m.disturbance, m.failed = before[0], before[2]
    del m.swallowed[before[1] :]
    if error:
        raise error
