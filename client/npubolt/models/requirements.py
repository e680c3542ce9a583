"""What a job may ask of the package index: a name, extras, versions, a marker and hashes, and never a place."""

import re
from typing import NamedTuple

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

MOST_REQUIREMENTS = 500
_HASH = re.compile(r"\s+--hash[=\s]\s*(sha(?:256|384|512):[0-9a-fA-F]{64,128})(?!\S)")
_PLACE = re.compile(r"^[^;]*[/\\]|^\.|\.(whl|zip|gz|tgz|txt|toml)$")
_ONLY_NAMES = (
    "names a file, a folder or a URL, and packages come only from the server's index. Give a name such as "
    "einops==0.8.1, or send the code with the job's files"
)


class Wanted(NamedTuple):
    requirement: Requirement
    hashes: list[str]
    """If there are any, the wheel must have one of them."""

    @property
    def name(self) -> str:
        return canonicalize_name(self.requirement.name)

    def __str__(self) -> str:
        """Built from the parsed parts, without the marker. The name has no dot, so it cannot be taken for a file."""
        extras = ",".join(sorted(map(canonicalize_name, self.requirement.extras)))
        return f"{self.name}{f'[{extras}]' if extras else ''}{self.requirement.specifier}"


def parse_requirement(text: str) -> Wanted:
    """Raises a ValueError that quotes the text."""
    bare = _HASH.sub("", text).strip()
    quoted = repr(without_passwords(bare)[:200])
    if _PLACE.search(bare):
        raise ValueError(f"{quoted} {_ONLY_NAMES}")
    try:
        requirement = Requirement(bare)
        for specifier in requirement.specifier:
            Version(specifier.version.removesuffix(".*"))  # `===` takes any text
    except (InvalidRequirement, InvalidVersion, RecursionError):
        raise ValueError(
            f"{quoted} is not a requirement. Give one package, as in einops, einops==0.8.1 or 'pandas[excel]>=2,<3'"
        ) from None
    if requirement.url:
        raise ValueError(f"{quoted} {_ONLY_NAMES}")
    return Wanted(requirement, sorted({each.lower() for each in _HASH.findall(text)}))


def without_passwords(text: str) -> str:
    return re.sub(r"(?<=://)\S*@(?=[^/\s]*(?:/|$))", "", text)
