"""A window on this computer's screen. OpenCV's wheels for servers and robots have none."""

from __future__ import annotations

import os
from typing import Any

import numpy as np

from lp_attention.core.arrays import Pixels
from lp_attention.core.errors import InputError

_NO_SCREEN = ("dummy", "offscreen")
_SHARE_OF_SCREEN = 0.8


class Window:
    """Shows BGR pictures. Use it in `with`. It opens with the first one, and can be resized."""

    def __init__(self, title: str) -> None:
        os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
        # Ctrl-C and `kill` are the command's to handle.
        os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")
        import pygame

        self._pygame: Any = pygame
        try:
            pygame.display.init()
            if pygame.display.get_driver() in _NO_SCREEN and "SDL_VIDEODRIVER" not in os.environ:
                raise pygame.error
        except pygame.error as error:
            pygame.display.quit()
            raise InputError("there is no screen to show on. Write a --video instead.") from error
        pygame.display.set_caption(title.encode(errors="replace").decode())
        self._closed = False

    def __enter__(self) -> Window:
        return self

    def __exit__(self, *_: object) -> None:
        self._pygame.display.quit()

    def closed(self) -> bool:
        """Whether the user has closed it, or pressed Q or Escape. Ask often, or it freezes."""
        pygame = self._pygame
        for event in pygame.event.get():
            pressed = event.type == pygame.KEYDOWN and event.key in (pygame.K_q, pygame.K_ESCAPE)
            self._closed |= pressed or event.type == pygame.QUIT
        return self._closed

    def show(self, picture: Pixels) -> None:
        """Replace the picture."""
        pygame, size = self._pygame, picture.shape[1::-1]
        image = pygame.image.frombuffer(np.ascontiguousarray(picture).data, size, "BGR")
        screen = pygame.display.get_surface()
        if screen is None:
            desktop = pygame.display.get_desktop_sizes()[0]
            scale = min(1, *(_SHARE_OF_SCREEN * room / side for room, side in zip(desktop, size)))
            opening = [max(1, round(scale * side)) for side in size]
            screen = pygame.display.set_mode(opening, pygame.RESIZABLE)
        place = image.get_rect().fit(screen.get_rect())
        screen.fill(0)
        if place.size != size:
            image = pygame.transform.smoothscale(image, place.size)
        screen.blit(image, place)
        pygame.display.flip()
