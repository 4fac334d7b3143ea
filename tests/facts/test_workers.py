"""Worker processes give the facts that this process would, and their failure changes no answer."""

import json
import subprocess
import sys
import time

import pytest

from importguard.facts import store, workers
from importguard.facts.encoding import encode_answer
from importguard.facts.kinds import ImportSites, ModuleCode, SourceFile, Survey, Validity
from importguard.sources.files import digest
from tests.support import CRASH, check_in, codes, write_files, write_project

REQUESTS = [Survey(), ModuleCode(), Validity(), ImportSites()]


def delivered(root, jobs):
    """A worker answers in order, so it has finished once it has answered the last job."""
    worker, found, deadline = workers.Worker(str(root)), {}, time.monotonic() + 60
    worker.order(jobs, workers.Urgency.SOON)
    try:
        while (jobs[-1][1], jobs[-1][2][-1]) not in found:
            assert time.monotonic() < deadline, "the worker never finished"
            found.update(((identity, fact), text) for identity, fact, text in worker.results())
            time.sleep(0.01)
    finally:
        worker.close()
    return found


@pytest.fixture
def project(tmp_path):
    return write_project(tmp_path, {**CRASH, **{f"app/m{n}.py": f"import app.a\nN = {n}\n" for n in range(40)}})


@pytest.fixture
def hired(monkeypatch):
    """Makes even a small project worth two workers."""
    started, start = [], workers.Worker
    monkeypatch.setattr(store, "_BYTES_PER_WORKER", 1)
    monkeypatch.setattr(store, "available_cores", lambda: 3)
    monkeypatch.setattr(store, "Worker", lambda root: started.append(root) or start(root))
    return started


def test_a_worker_takes_the_same_facts(tmp_path):
    files = {
        "plain.py": b"import os\nfrom . import x\nclass A(x.B): ...\n",
        "caf\u00e9.py": "from m\u00fcnze import gro\u00df\n".encode(),
        "broken.py": b"def f(:\n",
        "long.py": b"".join(b"import module_%d\n" % number for number in range(5000)),
    }
    write_files(tmp_path, files)
    expected = {
        (digest(data), request): encode_answer(request.answer(SourceFile(data.__bytes__)))
        for data in files.values()
        for request in REQUESTS
    }
    assert delivered(tmp_path, [(path, digest(data), REQUESTS) for path, data in files.items()]) == expected


def test_a_file_that_changed_or_went_gives_no_fact(tmp_path):
    write_files(tmp_path, {"changed.py": "import new\n", "same.py": ""})
    jobs = [
        ("changed.py", digest(b"import old\n"), [Survey()]),
        ("gone.py", digest(b"import gone\n"), [Survey()]),
        ("same.py", digest(b""), [Validity()]),
    ]
    assert delivered(tmp_path, jobs) == {(digest(b""), Validity()): "true"}


def test_a_worker_runs_no_file_of_the_project(tmp_path, monkeypatch):
    leaves_mark = f"open({str(tmp_path / 'ran')!r}, 'w').close()\n"
    write_files(tmp_path, dict.fromkeys(["json.py", "ast.py", "sitecustomize.py", "importguard.py"], leaves_mark))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    found = delivered(tmp_path, [("json.py", "path:json.py", [Validity()])])
    assert json.loads(found["path:json.py", Validity()]) is True
    assert not (tmp_path / "ran").exists()


@pytest.mark.filterwarnings("ignore:importguard is slower")
@pytest.mark.parametrize("fault", ["none", "cannot start", "dies"])
def test_the_report_is_the_same_whatever_the_workers_do(project, request, monkeypatch, fault):
    alone = check_in(project)
    hired = request.getfixturevalue("hired")
    if fault == "cannot start":
        monkeypatch.setattr(sys, "executable", str(project / "no-such-python"))
    elif fault == "dies":
        monkeypatch.setattr(workers, "_BOOTSTRAP", "print('[[', end=''); raise SystemExit(1)")
    assert codes(alone) == ["IG001"]
    assert check_in(project) == alone
    assert len(hired) >= 2


def test_a_worker_that_fails_says_why(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "_BOOTSTRAP", "import no_such_library")
    started, start = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *args, **keys: started.append(start(*args, **keys)) or started[0])
    worker = workers.Worker(str(tmp_path))
    started[0].wait()
    with pytest.warns(UserWarning, match="No module named 'no_such_library'"):
        worker.close()


def test_a_worker_ends_with_the_process_that_gave_it_orders(tmp_path):
    worker = workers.Worker(str(tmp_path))
    worker._process.stdin.close()
    assert worker._process.wait(60) == 0
    worker.close()
