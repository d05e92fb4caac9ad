"""The formats that JSON Schema defines. Each admits only texts that are valid, though not every valid text."""

import re
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
lazy from datetime import date
lazy from ipaddress import IPv4Address, IPv6Address

_EXAMPLE_COUNT = 200
_DATE = r"\d{4}-\d\d-\d\d"
_TIME = r"(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z|[+-](?:[01]\d|2[0-3]):[0-5]\d)"
_DURATION_TIME = r"T(?=\d)(?:\d{1,9}H)?(?:\d{1,9}M)?(?:\d{1,9}S)?"
_DURATION = rf"P(?:\d{{1,9}}W|(?=.)(?:\d{{1,9}}Y)?(?:\d{{1,9}}M)?(?:\d{{1,9}}D)?(?:{_DURATION_TIME})?)"
_LABEL = r"(?![^.]{2}--)[A-Za-z0-9](?:[A-Za-z0-9-]{0,61}[A-Za-z0-9])?"
_HOSTNAME = rf"(?=.{{1,253}}\Z)(?:{_LABEL}\.)*(?!\d+\Z){_LABEL}"
_ATOM = r"[\w!#$%&'*+/=?^`{|}~-]++"
_EMAIL = rf"(?=.{{1,254}}\Z)(?=[^@]{{1,64}}@){_ATOM}(?:\.{_ATOM})*+@(?=.*\.){_HOSTNAME}"
_HOST_CHARACTER = r"(?:[\w.~!$&'()*+,;=-]|%[0-9A-Fa-f]{2})"
_PATH = rf"(?:{_HOST_CHARACTER}|[:@/])*+"
_AUTHORITY = rf"//(?:(?:{_HOST_CHARACTER}|:)*+@)?{_HOST_CHARACTER}*+(?::\d*+)?(?=[/?#]|\Z)"
_QUERY = rf"(?:{_HOST_CHARACTER}|[:@/?])*+"
_URI_TAIL = rf"(?:{_AUTHORITY}|(?!//)){_PATH}(?:\?{_QUERY})?(?:#{_QUERY})?"
_URI = rf"[A-Za-z][A-Za-z0-9+.-]*+:{_URI_TAIL}"
_URI_REFERENCE = rf"{_URI}|(?![^/?#]*:){_URI_TAIL}"
_VARIABLE = r"\w++(?:\*|:[1-9]\d{0,2})?"
_URI_TEMPLATE = rf"(?:[\w.~!#$&()*+,/:;=?@-]|%[0-9A-Fa-f]{{2}}|\{{[+#./;?&]?{_VARIABLE}(?:,{_VARIABLE})*\}})*+"
_JSON_POINTER = r"(?:/(?:[^~/]|~[01])*+)*+"


@dataclass(frozen=True)
class Format:
    pattern: str
    example_template: str  # with the fields `index`, `minute`, `second` and `word`
    parse: Callable[[str], object] = str  # raises ValueError for an invalid text that matches `pattern`

    def matches(self, text: str) -> bool:
        if not self._regex.fullmatch(text):
            return False
        try:
            self.parse(text)
        except ValueError:
            return False
        return True

    def generate_examples(self, min_length: int = 0) -> Iterator[str]:
        for index in range(1, _EXAMPLE_COUNT):
            minute, second = divmod(index - 1, 60)
            create_example = partial(self.example_template.format, index=index, minute=minute, second=second)
            yield create_example(word="a" * max(min_length - len(create_example(word="")), 1))

    @cached_property
    def _regex(self) -> re.Pattern[str]:
        return re.compile(self.pattern, re.ASCII)


def _parse_date(text: str) -> date:
    return date.fromisoformat(text.partition("T")[0])


def _parse_regex(text: str) -> re.Pattern[str]:
    try:
        with warnings.catch_warnings(action="error"):
            return re.compile(text)
    except (re.error, Warning, OverflowError, RecursionError) as error:
        raise ValueError(text) from error


def _create_uuid_format(version: str, variant: str) -> Format:
    digit = "[0-9a-fA-F]"
    pattern = f"{digit}{{8}}-{digit}{{4}}-{version or digit}{digit}{{3}}-{variant or digit}{digit}{{3}}-{digit}{{12}}"
    return Format(pattern, f"00000000-0000-{version or 4}000-8000-{{index:012}}")


FORMATS = {
    "date": Format(_DATE, "2{index:03}-01-01", _parse_date),
    "time": Format(_TIME, "12:{minute:02}:{second:02}Z"),
    "date-time": Format(f"{_DATE}T{_TIME}", "2{index:03}-01-01T12:00:00Z", _parse_date),
    "duration": Format(_DURATION, "P{index}D"),
    **dict.fromkeys(["email", "idn-email"], Format(_EMAIL, "{word}{index}@example.com")),
    **dict.fromkeys(["hostname", "idn-hostname"], Format(_HOSTNAME, "{word}{index}.example")),
    "ipv4": Format(r"[\d.]{7,15}", "192.0.2.{index}", lambda text: IPv4Address(text)),
    "ipv6": Format(r"[\da-fA-F:.]{2,45}", "2001:db8::{index}", lambda text: IPv6Address(text)),
    **dict.fromkeys(["uri", "iri"], Format(_URI, "https://example.com/{word}{index}")),
    **dict.fromkeys(["uri-reference", "iri-reference"], Format(_URI_REFERENCE, "/{word}{index}")),
    "uri-template": Format(_URI_TEMPLATE, "/{word}{index}"),
    "json-pointer": Format(_JSON_POINTER, "/{word}{index}"),
    "relative-json-pointer": Format(rf"(?:0|[1-9]+)(?:#|{_JSON_POINTER})", "0/{word}{index}"),
    "regex": Format(r"(?s).{0,1000}", "{word}{index}", _parse_regex),
    "uuid": _create_uuid_format("", ""),
    **{f"uuid{version}": _create_uuid_format(version, "[89abAB]") for version in "1345678"},  # Pydantic's
}
