"""A condition on a setting that unfollowed code changes gives no false alarm, and other settings stay known."""

import pytest

from tests.replay.early_reads import agreed_places

PRELUDE = """
import atexit, collections, enum, functools, json, operator, os, re, threading, weakref
from html.parser import HTMLParser
from unittest import mock

def elsewhere(function, *arguments):
    thread = threading.Thread(target=function, args=arguments)
    thread.start()
    thread.join()

class Switch:
    shared = True
    def __init__(self):
        self.on = True
    def turn_off(self, *_):
        self.on = False

switch = Switch()
table = {"on": True}
"""
CHANGED = {
    "bound method": ("elsewhere(switch.turn_off)", "switch.on"),
    "lambda": ("re.sub('a', lambda _: switch.turn_off() or '', 'a')", "switch.on"),
    "class attribute": ("def off(): Switch.shared = False\nelsewhere(off)", "Switch.shared"),
    "setattr": ("elsewhere(lambda: setattr(switch, 'on', False))", "switch.on"),
    "constructor": ("class Off:\n    def __init__(self): switch.on = False\nelsewhere(Off)", "switch.on"),
    "global, called indirectly": (
        "on = True\ndef off():\n    global on\n    on = False\nelsewhere(lambda: off())",
        "on",
    ),
    "item": ("def off(): table['on'] = False\nelsewhere(off)", "table['on']"),
    "deleted item": ("def off(): del table['on']\nelsewhere(off)", "table.get('on')"),
    "removed item": ("def off(): table.pop('on')\nelsewhere(off)", "'on' in table"),
    "method of a container": ("elsewhere(table.clear)", "table.get('on')"),
    "item that a library is told of": ("operator.setitem(table, 'on', False)", "table['on']"),
    "attribute that a library is told of": ("mock.patch.object(Switch, 'shared', False).start()", "Switch.shared"),
    "object that a library has": ("operator.methodcaller('turn_off')(switch)", "switch.on"),
    "stream": ("class Out:\n    def write(self, _): switch.on = False\nprint(file=Out())", "switch.on"),
    "dispatch": ("@functools.singledispatch\ndef off(_): switch.on = False\noff(1)", "switch.on"),
    "hook of an outside base": (
        "class Parser(HTMLParser):\n    def handle_starttag(self, *_): switch.on = False\nParser().feed('<a>')",
        "switch.on",
    ),
    "lost object": ("collections.deque([switch])[0].on = False", "switch.on"),
    "method of a lost object": ("for each in {switch, Switch()}: each.turn_off()", "switch.on"),
    "lost function": ("def off(): switch.on = False\n[off, int][os.getpid() * 0]()", "switch.on"),
    "computed method": ("getattr(switch, json.loads('\"turn_off\"'))()", "switch.on"),
    "member of an enum": (
        "class State(enum.Enum):\n    NEW = 1\n    USED = 2\nswitch.state = State.NEW\n"
        "def use(): switch.state = State.USED\nelsewhere(use)",
        "switch.state is State.NEW",
    ),
}
KEPT = {
    "nothing is handed over": ("elsewhere(print)", "switch.on"),
    "another attribute": ("elsewhere(switch.turn_off)", "Switch.shared"),
    "another class": ("class Other:\n    def off(self): self.on = False\nelsewhere(Other().off)", "switch.on"),
    "another item": ("def off(): table['other'] = False\nelsewhere(off)", "table['on']"),
    "the same value": ("def reset(): switch.on = True\natexit.register(reset)", "switch.on"),
}


@pytest.mark.parametrize(("change", "condition"), CHANGED.values(), ids=CHANGED)
def test_a_changed_setting_raises_no_alarm(tmp_path, change, condition):
    assert not agreed_places(tmp_path, f"{PRELUDE}{change}\nif {condition}:\n    a.A")


@pytest.mark.parametrize(("change", "condition"), KEPT.values(), ids=KEPT)
def test_a_setting_that_is_out_of_reach_still_decides(tmp_path, change, condition):
    assert agreed_places(tmp_path, f"{PRELUDE}{change}\nif {condition}:\n    a.A")


def test_a_first_use_crashes_whoever_holds_the_object(tmp_path):
    lazy = """
class Lazy:
    def __init__(self):
        self._it = None
        weakref.ref(self)
    def get(self):
        if self._it is None:
            self.load()
    def load(self):
        self._it = a.A
Lazy().get()
"""
    assert agreed_places(tmp_path, PRELUDE + lazy)


def test_a_key_may_be_an_object_that_shares_its_parts(tmp_path):
    """Spelled out, the key would have 2 ** 40 parts."""
    pair = "class Pair:\n    def __init__(self, part):\n        self.left = self.right = part\nkey = None\n"
    growing = "key = Pair(key)\n" * 40
    lookup = "def find():\n    if table.get(key) is None:\n        pass\n    a.A\nfind()"
    assert agreed_places(tmp_path, PRELUDE + pair + growing + lookup)
