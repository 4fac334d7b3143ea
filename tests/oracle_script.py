"""Import each entry first in an interpreter that has seen none of the project, and print what happens.

`tests.support.cpython_failures` runs this file as a script: ROOT, the import roots joined by `os.pathsep`, ENTRY...
"""

import os
import sys

COMMONLY_IMPORTED = ("contextlib", "importlib", "typing")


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


def main(root, import_roots, *entries):
    results = os.dup(1)
    os.dup2(2, 1)
    folders = import_roots.split(os.pathsep)
    own = {name.partition(".")[0] for folder in folders for name in os.listdir(folder)}
    if len(entries) > 1 and own.isdisjoint(sys.stdlib_module_names):
        for name in COMMONLY_IMPORTED:
            __import__(name)
    sys.path[:0] = folders
    for entry in entries:
        # A fork is as untouched as a new process, at a twentieth of the cost.
        if len(entries) > 1 and (child := os.fork()):
            if os.waitpid(child, 0)[1]:
                sys.exit(f"importing {entry} killed the interpreter")
            continue
        if failure := failure_of(entry, root):
            os.write(results, f"{failure!a}\n".encode())
        os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
