"""Hiding the password in a camera's address, also where the address was mistyped."""

from __future__ import annotations

import re

_SCHEME = re.compile(r"(?i)[a-z]+(:/+|//+)")
_USER = re.compile(r"(?<![^\s'\"=])[^\s'\"=:]*:(?!=?\s)")
"""The start of a word that has a colon inside it, as `rtsp://` and `user:password` have."""
_NOT_A_PORT = re.compile(r"[^:/\[]*:(?!\d{1,5}(/|\?|$))")
_QUERY = re.compile(r"(?i)\?|(pass(wo?r?d)?|pwd|token)=")
_WORD = re.compile(r"[^\s'\"]\S*[^\s'\":,.]")


def without_secrets(name: str) -> str:
    """A source's name with any user, password and query hidden. Cameras use all three."""
    found = _SCHEME.match(name)
    scheme, rest = (found[0], name[found.end() :]) if found else ("", name)
    # A password may itself hold any of the marks that are searched for.
    first = rest.rfind("@") + 1 if scheme or ":" in rest.rpartition("@")[0] else 0
    secret = _QUERY.search(rest) if scheme or "=" in rest else None
    if scheme and not first and (password := _NOT_A_PORT.match(rest)):
        # The @ after the password was mistyped.
        secret = password
    last = secret.end() if secret else len(rest)
    return f"{scheme}{'***@' * bool(first)}{rest[first:last]}{'***' * bool(secret)}"


def scrubbed(message: str) -> str:
    """A message that may quote such a name anywhere."""
    end = message.rfind("@") + 1
    if user := _USER.search(message, 0, end):
        # Taken whole, since a password may have spaces.
        start = user.start()
        message = message[:start] + without_secrets(message[start:end]) + message[end:]
    return _WORD.sub(lambda word: without_secrets(word[0]), message)
