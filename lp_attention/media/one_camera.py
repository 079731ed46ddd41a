"""Keeping to one camera on a topic that several publish on."""

from __future__ import annotations

from typing import Any

_SILENCE, _SILENT_FRAMES = 1.0, 3
"""A camera has stopped once it has missed both these seconds and this many of its frames."""
_CLASH_LASTS = 3.0
"""Seconds. It is also the longest time between two frames that is taken for a camera's period."""


class OneCamera:
    """Admits the frames of the first camera, for as long as it goes on publishing."""

    def __init__(self) -> None:
        self._chosen: tuple[str, str] | None = None
        self._rival = "", ""
        self._last = self._period = 0.0
        self._missing_since: float | None = None
        self._clashed_at: float | None = None

    def admits(self, image: Any, now: float, publishers: int = 1) -> bool:
        """Whether to use an image message that has come at `now` seconds.

        One publisher may change its size and encoding. Among several, those tell cameras apart.
        """
        layout = f"{image.width}x{image.height} {image.encoding}" if hasattr(image, "step") else ""
        camera, chosen = (_name(image.header), layout), self._chosen
        if chosen and (camera[0] != chosen[0] or (camera != chosen and publishers > 1)):
            # Counted from a rival's frame, since a pause of our own silences every camera.
            if self._missing_since is None or now < self._missing_since:
                self._missing_since = now
            if now - self._missing_since < max(_SILENCE, _SILENT_FRAMES * self._period):
                self._rival = camera
                return False
            self._clashed_at, self._last = None, now
        elif self._missing_since is not None:
            self._clashed_at = now
        self._period = min(now - self._last, _CLASH_LASTS) if chosen else 0.0
        self._chosen, self._last, self._missing_since = camera, now, None
        return True

    @property
    def contested(self) -> bool:
        """Whether another camera's frame has ever been refused."""
        return any(self._rival)

    def describes_another(self, header: Any) -> bool:
        """Whether a CameraInfo is not the chosen camera's. Alone, a camera may name any frame."""
        return self.contested and self._chosen is not None and _name(header) != self._chosen[0]

    def clash(self, now: float) -> str:
        """Which cameras publish at once, in words for the user, or nothing."""
        if self._clashed_at is None or not self._chosen or now - self._clashed_at > _CLASH_LASTS:
            return ""
        used, other = (f"{name!r} {layout}".strip() for name, layout in (self._chosen, self._rival))
        return (
            f"several cameras publish on this topic. {used} is used, and not {other}. "
            "Give each camera its own topic."
        )


def _name(header: Any) -> str:
    """Some drivers put a count in `frame_id`."""
    name = header.frame_id.lstrip("/")
    return "" if name.isdecimal() else name
