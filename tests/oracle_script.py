"""Import each entry first in an interpreter that has seen none of the project, and say what happens.

`tests.oracle` keeps this script running. Its arguments are statements to run in advance. It reads one request a line,
and answers with one line for each entry or program that fails, then an empty line. Beyond those statements it loads
only built-in modules, so a program cannot lean on an import that it lacks.
"""

import atexit
import gc
import os
import sys

SECONDS_FOR_AN_ENTRY = 120


def failure_of(entry, root):
    try:
        __import__(entry)
    except BaseException as error:
        frames, link = [], error.__traceback__
        while link:
            filename = link.tb_frame.f_code.co_filename
            # `class C[T](Base)` evaluates its bases in a frame of their own, which repeats the class's line.
            if link.tb_frame.f_code.co_name.startswith("<generic parameters"):
                frames.pop()
            if filename.startswith(root + os.sep):
                frames.append((filename[len(root) + 1 :].replace(os.sep, "/"), link.tb_lineno))
            link = link.tb_next
        return entry, type(error).__name__, frames, str(error)
    return None


def traceback_of(code, output):
    """Run it as `python -c code > output` would. Returns the traceback if it raises."""
    sys.argv, raised = ["-c"], None
    sys.modules["__main__"] = program = type(sys)("__main__")
    os.dup2(os.open(output, os.O_WRONLY), 1)
    sys.stdout.reconfigure(encoding="utf-8")
    try:
        exec(compile(code, "<string>", "exec"), vars(program))
    except BaseException as error:
        if not isinstance(error, SystemExit) or error.code:
            import traceback

            raised = traceback.format_exc()
    if threading := sys.modules.get("threading"):
        threading._shutdown()
    atexit._run_exitfuncs()
    sys.stdout.flush()
    return raised


def try_entry(entry, root, folders, answers):
    os.chdir(root)
    sys.path[:0] = folders
    if answer := traceback_of(*entry) if isinstance(entry, tuple) else failure_of(entry, root):
        os.write(answers, f"{answer!a}\n".encode())


def main(*warm_ups):
    for statement in warm_ups:
        exec(statement, {"__name__": "__main__"})
    # The first compilation builds the classes of `ast`, which is a third of the work of a small fork.
    compile("", "", "exec")
    # A collection in a fork would otherwise copy every page that holds an object.
    gc.freeze()
    requests, answers = os.fdopen(os.dup(0), "rb"), os.dup(1)
    nothing = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nothing, stream)
    for request in requests:
        entries, root, folders, variables = eval(request)
        os.environ.clear()
        os.environ.update(variables)
        for entry in entries:
            if not hasattr(os, "fork"):
                try_entry(entry, root, folders, answers)
            # A fork is as untouched as a new process, at a twentieth of the cost.
            elif not (child := os.fork()):
                try:
                    sys.modules["_signal"].alarm(SECONDS_FOR_AN_ENTRY)
                    try_entry(entry, root, folders, answers)
                    os._exit(0)
                finally:
                    os._exit(1)
            elif os.waitpid(child, 0)[1]:
                sys.exit(1)
        os.write(answers, b"\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
