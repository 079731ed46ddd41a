"""Command-line options that several commands share."""

from __future__ import annotations

import argparse
import os
from pathlib import Path

from lp_attention.core.errors import InputError
from lp_attention.settings import Settings, entries, with_profile


def add_settings_options(parser: argparse.ArgumentParser) -> None:
    """Add --model, --profile and --set, which `read_settings` reads."""
    group = parser.add_argument_group("settings")
    group.add_argument("--model", metavar="FILE", help="a model file, or a shipped one by name")
    group.add_argument("--profile", type=Path, help="a YAML profile, or a shipped one by name")
    group.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="one setting, such as camera.hfov_deg=90; may be repeated",
    )


def read_settings(args: argparse.Namespace, defaults: Settings | None = None) -> Settings:
    """The defaults, overridden by the profile and then by single settings."""
    settings = defaults or Settings()
    if args.profile:
        settings = with_profile(settings, args.profile)
    values = dict(_assignment(text, settings) for text in args.set)
    if args.model is not None:
        values["detector.model"] = args.model
    return settings.updated(values)


def user_path(name: str) -> Path:
    """A path with any `~` expanded, which a shell leaves as it is in quotes or after `=`."""
    return Path(os.path.expanduser(name))  # noqa: PTH111


def _assignment(text: str, settings: Settings) -> tuple[str, object]:
    from lp_attention.profiles import parse_yaml

    name, equals, value = (part.strip() for part in text.replace(":=", "=", 1).partition("="))
    if not equals:
        raise InputError(f"--set takes NAME=VALUE, not {text!r}.")
    entry = entries(settings).get(name)
    if entry is None or isinstance(entry.value, str):
        return name, value
    try:
        return name, parse_yaml(value)
    except InputError:
        # The setting's own check then says which values it takes.
        return name, value
