"""Modules that a framework is given by name, and whose variables it reads as its configuration."""

import re
from collections.abc import Iterator

from importguard.evidence.reasons import Reason
from importguard.evidence.searching import line_matching
from importguard.evidence.texts import Texts
from importguard.graph.modules import Module
from importguard.sources.paths import Paths

_OPTION = r"""(?i:(?:settings|conf|_object)\w*["']?(?: *[,=:(] *| +|\]\s*(?:default *)?= *))"""
"""What stands before the name in `ROOT_URLCONF = "a.urls"`, `from_object("config")` or `--settings a.dev`."""
_LOADERS = ("from_envvar", "from_object", "from_pyfile")
"""Methods that copy a module's upper-case variables, and may be given the module in any way."""
_READ_FROM_URLS = re.compile(r"app_name|handler\d{3}|urlpatterns")


def read_as_setting(texts: Texts, paths: Paths, module: Module, name: str, is_unused: bool = False) -> Iterator[Reason]:
    """Settings are in upper case, but for those of a few frameworks. There only its lack of any use marks one."""
    parts, is_routing = module.name.split("."), bool(_READ_FROM_URLS.fullmatch(name))
    if not (name.isupper() or is_routing or is_unused):
        return
    is_conventional = "urls" in parts if is_routing else name.isupper() and "settings" in parts
    if place := _handed_over_at(texts, paths, module):
        text = f"{place} names `{module.name}` as a configuration, which may read it"
        yield Reason(text, True, is_likely=True, outlasts_a_crash=name.isupper() or is_routing)
    elif is_conventional and texts.is_anywhere("django"):
        is_named_so = module.stem in ("settings", "urls")
        yield Reason(f"Django may read it from `{module.name}`", True, is_likely=True, outlasts_a_crash=is_named_so)
    elif name.isupper() and (place := _loaded_at(texts, paths, module)):
        yield Reason(f"{place} may load `{module.name}` as a configuration", True, is_likely=True)


def _loaded_at(texts: Texts, paths: Paths, module: Module) -> str | None:
    """A call that mentions the module, or that computes its argument if the module is named like a configuration."""
    mention = rf".*\b{re.escape(module.stem)}\b(?!\.[A-Z])"
    computed = r"|\s*(?:f[\"']|[a-z_][\w.]*(?<![A-Z])[()\[])" if re.search("conf|settings", module.name) else ""
    for loader in _LOADERS:
        argument = "" if computed and loader == "from_envvar" else f"(?:{mention}{computed})"
        for user in texts.having(loader):
            if line := texts.find(user, rf"{loader}\({argument}", loader):
                return paths.at(user.path, line)
    return None


def _handed_over_at(texts: Texts, paths: Paths, module: Module) -> str | None:
    dotted = re.escape(module.name)
    for user in texts.spelling(module):
        if line := texts.find(user, rf"{_OPTION}[\"']{dotted}[\"']", module.name):
            return paths.at(user.path, line)
    for path, text in texts.others_having(module.name).items():
        is_settings = path in texts.snapshot.sources.listing.settings
        if is_settings and (line := line_matching(text, rf"{_OPTION}[\"']?{dotted}(?![\w./:])", module.name)):
            return paths.at(path, line)
    return None
