"""The top-level modules of the standard library, by the project's version of Python and not by the one that runs us."""

from importguard.sources.config import Version

_LASTING = frozenset(
    "__future__ _abc _aix_support _android_support _apple_support _ast _ast_unparse _asyncio _bisect _blake2 "
    "_bootsubprocess _bz2 _codecs _codecs_cn _codecs_hk _codecs_iso2022 _codecs_jp _codecs_kr _codecs_tw "
    "_collections _collections_abc _colorize _compat_pickle _compression _contextvars _crypt _csv _ctypes _curses "
    "_curses_panel _datetime _dbm _decimal _elementtree _frozen_importlib _frozen_importlib_external _functools "
    "_gdbm _hashlib _heapq _hmac _imp _interpchannels _interpqueues _interpreters _io _ios_support _json _locale "
    "_lsprof _lzma _markupbase _math_integer _md5 _msi _multibytecodec _multiprocessing _opcode _opcode_metadata "
    "_operator _osx_support _overlapped _pickle _posixshmem _posixsubprocess _py_abc _py_warnings _pydatetime "
    "_pydecimal _pyio _pylong _pyrepl _queue _random _remote_debugging _scproxy _sha1 _sha2 _sha256 _sha3 _sha512 "
    "_signal _sitebuiltins _socket _sqlite3 _sre _ssl _stat _statistics _string _strptime _struct _suggestions "
    "_symtable _sysconfig _thread _threading_local _tkinter _tokenize _tracemalloc _types _typing _uuid _warnings "
    "_weakref _weakrefset _winapi _wmi _zoneinfo _zstd abc antigravity argparse array ast asyncio atexit base64 bdb "
    "binascii bisect builtins bz2 cProfile calendar cmath cmd code codecs codeop collections colorsys compileall "
    "concurrent configparser contextlib contextvars copy copyreg csv ctypes curses dataclasses datetime dbm decimal "
    "difflib dis doctest email encodings ensurepip enum errno faulthandler fcntl filecmp fileinput fnmatch "
    "fractions ftplib functools gc genericpath getopt getpass gettext glob grp gzip hashlib heapq hmac html http "
    "idlelib imaplib importlib inspect io ipaddress itertools json keyword linecache locale logging lzma mailbox "
    "marshal math mimetypes mmap modulefinder msvcrt multiprocessing netrc nt ntpath nturl2path numbers opcode "
    "operator optparse os pathlib pdb pickle pickletools pkgutil platform plistlib poplib posix posixpath pprint "
    "profile pstats pty pwd py_compile pyclbr pydoc pydoc_data pyexpat queue quopri random re readline reprlib "
    "resource rlcompleter runpy sched secrets select selectors shelve shlex shutil signal site smtplib socket "
    "socketserver sqlite3 ssl stat statistics string stringprep struct subprocess symtable sys sysconfig syslog "
    "tabnanny tarfile tempfile termios textwrap this threading time timeit tkinter token tokenize trace traceback "
    "tracemalloc tty turtle turtledemo types typing unicodedata unittest urllib uuid venv warnings wave weakref "
    "webbrowser winreg winsound wsgiref xml xmlrpc zipapp zipfile zipimport zlib ".split()
)
"""With the private modules of every version."""
_ADDED = {
    (3, 9): "graphlib zoneinfo",
    (3, 11): "tomllib",
    (3, 14): "annotationlib compression",
    (3, 15): "profiling",
}
_REMOVED = {
    (3, 10): ("formatter parser symbol"),
    (3, 11): ("binhex"),
    (3, 12): ("asynchat asyncore distutils imp smtpd"),
    (3, 13): (
        "aifc audioop cgi cgitb chunk crypt imghdr lib2to3 mailcap msilib nis nntplib ossaudiodev pipes sndhdr spwd "
        "sunau telnetlib uu xdrlib"
    ),
    (3, 15): ("sre_compile sre_constants sre_parse"),
}
_SINCE = {name: version for version, names in _ADDED.items() for name in names.split()}
_UNTIL = {name: version for version, names in _REMOVED.items() for name in names.split()}
_OPTIONAL = frozenset(
    "bz2 crypt ctypes curses dbm fcntl grp lzma msilib msvcrt nis nt ossaudiodev posix pty pwd readline resource "
    "spwd sqlite3 ssl syslog termios tkinter tty winreg winsound zlib compression distutils zoneinfo".split()
)
"""Some platforms or builds lack these, and setuptools supplies `distutils` where Python does not."""
NOT_EVERYWHERE = frozenset(
    "_winapi curses dbm fcntl grp msvcrt posix pty pwd readline resource sqlite3 ssl syslog termios tkinter tty winreg "
    "winsound".split()
)
"""The standard modules that some platforms or builds lack."""


def is_standard(dotted: str, version: Version | None = None) -> bool:
    """With no version, whether it is so in any."""
    name = dotted.partition(".")[0]
    if name in _LASTING or version is None:
        return name in _LASTING or name in _SINCE or name in _UNTIL
    return (name in _SINCE and _SINCE[name] <= version) or (name in _UNTIL and version < _UNTIL[name])


def stays_standard(dotted: str, version: Version) -> bool:
    """Whether it is so in this version and in every later one."""
    return is_standard(dotted, version) and dotted.partition(".")[0] not in _UNTIL


def is_always_standard(name: str) -> bool:
    return name in _LASTING


def is_present(dotted: str, version: Version) -> bool | None:
    """None when it depends on the platform, or on what is installed."""
    name = dotted.partition(".")[0]
    if name in _OPTIONAL or name[:1] == "_" or not is_standard(name):
        return None
    return is_standard(name, version)
