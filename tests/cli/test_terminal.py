"""Output to terminals, to narrow encodings and to streams that cannot take it."""

import contextlib
import ctypes
import errno
import os
import re
import subprocess
import sys
from unittest.mock import Mock

import pytest

from importguard.cli import terminal
from tests.support import CRASH, check_json, environment, needs_posix, run_cli, write_project

COLOUR = re.compile(r"\x1b\[[\d;]*m")
NON_ASCII = {"订单.py": "from b import Größe\nA = 1\n", "b.py": "from 订单 import A\nGröße = 1\n"}


def start(root, stdout, *arguments, **variables):
    command = [sys.executable, "-m", "importguard", "check", *arguments]
    return subprocess.Popen(command, cwd=root, env=environment(**variables), stdout=stdout, stderr=subprocess.PIPE)


def on_terminal(root, *arguments, **variables):
    reader, writer = os.openpty()
    with start(root, writer, *arguments, **{"TERM": "xterm", **variables}):
        os.close(writer)
        output = b""
        # Linux reports the end of a terminal's output as an error.
        with contextlib.suppress(OSError):
            while chunk := os.read(reader, 4096):
                output += chunk
    os.close(reader)
    return output.decode().replace("\r\n", "\n")


@needs_posix
def test_a_terminal_gets_the_same_text_in_colour(tmp_path):
    coloured = on_terminal(write_project(tmp_path, CRASH))
    assert COLOUR.search(coloured)
    assert COLOUR.sub("", coloured) == run_cli(tmp_path, "check").stdout


@needs_posix
@pytest.mark.parametrize(
    ("arguments", "variables"), [([], {"NO_COLOR": "1"}), ([], {"TERM": "dumb"}), (["--format", "json"], {})]
)
def test_a_terminal_gets_no_colour_where_it_is_unwanted(arguments, variables, tmp_path):
    output = on_terminal(write_project(tmp_path, CRASH), *arguments, **variables)
    assert "IG001" in output
    assert "\x1b" not in output


def test_a_pipe_gets_colour_only_on_request(tmp_path):
    assert "\x1b" not in run_cli(write_project(tmp_path, CRASH), "check").stdout
    assert COLOUR.search(run_cli(tmp_path, "check", env={"FORCE_COLOR": "1"}).stdout)


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_a_narrow_encoding_gets_escapes(encoding, tmp_path):
    done = run_cli(write_project(tmp_path, NON_ASCII), "check", env={"PYTHONIOENCODING": encoding})
    assert (done.returncode, done.stderr) == (1, "")
    assert "\\u8ba2\\u5355.py:1" in done.stdout


def test_a_document_is_utf_8_whatever_the_terminal(tmp_path):
    done = run_cli(write_project(tmp_path, NON_ASCII), "check", "--format=markdown", env={"PYTHONIOENCODING": "ascii"})
    assert "订单.py:1" in done.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="needs a file system that takes any bytes as a name")
def test_a_file_name_that_is_not_utf_8_is_reported(tmp_path):
    write_project(tmp_path, {os.fsdecode(b"caf\xe9.py"): b"\0"})
    assert "caf\\udce9.py:1:1: error IG000" in run_cli(tmp_path, "check").stdout
    assert check_json(tmp_path)["files"] == 1


@needs_posix
def test_a_closed_pipe_keeps_the_status_and_prints_nothing(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    process = start(write_project(tmp_path, CRASH), writer)
    os.close(writer)
    assert (process.communicate()[1], process.returncode) == (b"", 1)


@needs_posix
def test_output_that_cannot_be_written_is_status_2(tmp_path):
    with open(write_project(tmp_path, {**CRASH, "out.txt": ""}) / "out.txt", "rb") as read_only:
        process = start(tmp_path, read_only)
    assert b"could not be written" in process.communicate()[1]
    assert process.returncode == 2


@pytest.mark.parametrize("accepts", [True, False])
def test_a_windows_console_gets_colour_only_if_it_agrees(accepts, monkeypatch):
    windows = Mock(**{"kernel32.SetConsoleMode.return_value": accepts})
    with monkeypatch.context() as patch:
        patch.setattr(terminal, "sys", Mock(platform="win32"))
        patch.setattr(terminal.os, "environ", {})
        patch.setattr(ctypes, "windll", windows, raising=False)
        patch.setitem(sys.modules, "msvcrt", Mock(get_osfhandle=lambda descriptor: 7))
        assert terminal.has_colour() == accepts
    assert windows.kernel32.SetConsoleMode.call_args.args[1] == 0x4


def test_a_closed_pipe_on_windows_is_no_error(tmp_path, monkeypatch):
    with open(tmp_path / "pipe", "w") as file:
        pipe = Mock(encoding="utf-8", fileno=file.fileno, **{"buffer.write.side_effect": OSError(errno.EINVAL, "")})
        monkeypatch.setattr(terminal, "sys", Mock(platform="win32", stdout=pipe))
        terminal.show("text")
    pipe.buffer.write.assert_called_once_with(b"text")


@pytest.mark.parametrize(
    ("arguments", "notice"),
    [(["check", "--select", ""], "no rule is selected"), (["graph", "-o", "cycles.png"], "holds Mermaid text")],
)
def test_a_request_that_cannot_be_meant_gets_a_notice(tmp_path, arguments, notice):
    assert notice in run_cli(write_project(tmp_path, CRASH), *arguments).stderr
