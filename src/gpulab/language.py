"""Chooses the language, and puts messages into it. docs/development/translating.md has the rules."""

import contextlib
import gettext
import locale
import os
import re
import sys
from functools import cache
from pathlib import Path

VARIABLE = "GPULAB_LANGUAGE"
LOCALES = Path(__file__).with_name("locale")
DOMAIN = "gpulab"
_CATALOG_OF = {"zh": "zh_CN"}
_SIMPLIFIED_CHINESE = re.compile(r"zh([-_](CN|SG|Hans)\b.*|\..*)?", re.IGNORECASE)
_SETTING = re.compile(rb"""^language *= *["'](en|zh)["']""", re.MULTILINE)

_of_the_settings: str | None = None


def language() -> str:
    """`en` or `zh`."""
    return (
        named(os.environ.get(VARIABLE, ""))
        or _of_the_settings
        or _of_the_folder(os.getcwd())  # noqa: PTH109  (a Path for each message is slow)
        or _of_the_system()
    )


@cache
def named(name: str) -> str | None:
    """The language of a name such as `zh`, `zh_CN.UTF-8` or `en-GB`, if gpulab speaks it."""
    if _SIMPLIFIED_CHINESE.fullmatch(name):
        return "zh"
    return "en" if re.match(r"(?i)en([-_.]|$)", name) else None


def follow_setting(value: str | None) -> None:
    global _of_the_settings
    _of_the_settings = value


@cache
def _of_the_folder(folder: str) -> str | None:
    """The help, the PC list and faults in the settings need words before the settings have been run."""
    with contextlib.suppress(OSError):
        if found := _SETTING.findall(Path(folder, "group_data", "all.py").read_bytes().removeprefix(b"\xef\xbb\xbf")):
            return str(found[-1].decode())
    return None


@cache
def _of_the_system() -> str:
    if sys.platform == "win32":
        import ctypes

        # The display language. Python's own locale is that of the formats for numbers and dates.
        return named(locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "")) or "en"
    values = (os.environ.get(name) for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))
    return named(next(filter(None, values), "").partition(":")[0]) or "en"


@cache
def translations(of: str) -> gettext.NullTranslations:
    if of not in _CATALOG_OF:
        return gettext.NullTranslations()
    return gettext.translation(DOMAIN, LOCALES, [_CATALOG_OF[of]])


def translated(message: str) -> str:
    """With its places unfilled. A text that the catalog lacks stays as it is."""
    return translations(language()).gettext(message) if message else message


def tr(message: str, /, **values: object) -> str:
    """The message in the reader's language, with its {places} filled."""
    return translated(message).format_map(values)


def trn(one: str, many: str, number: int, /, **values: object) -> str:
    """The same where the words depend on a number, which fills the place {number}."""
    return translations(language()).ngettext(one, many, number).format_map({"number": f"{number:,}", **values})


def later(message: str) -> str:
    """Marks a message for the catalog, where it is written before the language is known. Show it through `tr`."""
    return message
