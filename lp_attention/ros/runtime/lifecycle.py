"""The states of a managed node, of which all but `active` hold it as a pause does."""

from __future__ import annotations

from functools import partial
from typing import Any

from lifecycle_msgs.srv import ChangeState
from rclpy.lifecycle import LifecycleNodeMixin, TransitionCallbackReturn


class Managed(LifecycleNodeMixin):
    """For a Node, which stays a plain one unless it calls `offer_lifecycle`.

    Parameters are checked and models are loaded at the start, so configuring cannot fail.
    """

    def offer_lifecycle(self) -> None:
        """Serve the lifecycle's services. It starts unconfigured."""
        LifecycleNodeMixin.__init__(self)
        for service in self.services:
            if service.srv_type is ChangeState:
                service.callback = partial(_answering, service.callback)

    def enter_state(self, state: str) -> None:
        """Act on a new state: unconfigured, inactive, active or finalized."""
        raise NotImplementedError

    def on_configure(self, _: Any) -> Any:
        return self._change_to("inactive")

    def on_activate(self, _: Any) -> Any:
        return self._change_to("active")

    def on_deactivate(self, _: Any) -> Any:
        return self._change_to("inactive")

    def on_cleanup(self, _: Any) -> Any:
        return self._change_to("unconfigured")

    def on_error(self, _: Any) -> Any:
        return self._change_to("unconfigured")

    def on_shutdown(self, _: Any) -> Any:
        return self._change_to("finalized")

    def _change_to(self, state: str) -> Any:
        self.enter_state(state)
        return TransitionCallbackReturn.SUCCESS


def _answering(change_state: Any, request: Any, response: Any) -> Any:
    """rclpy raises on a transition that the present state does not have, and gives no answer."""
    try:
        return change_state(request, response)
    except RuntimeError:
        response.success = False
        return response
