"""A node's ROS parameters, made from the declarations of its settings."""

from __future__ import annotations

import array
from collections.abc import Callable, Mapping
from typing import Any

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)

from lp_attention.core.declare import Declaration
from lp_attention.core.errors import InputError
from lp_attention.core.secrets import without_secrets
from lp_attention.ros.interface import ADJUSTABLE, NodeInterface, among
from lp_attention.ros.runtime.arguments import SOURCE, with_password
from lp_attention.ros.settings import NodeSettings
from lp_attention.settings import READ_BY_ROS, entries, updated


class Parameters:
    """Checks all that the node was given, declares what it uses, and checks every later change.

    The node must declare its overrides automatically: nothing else reveals a misspelt one.
    """

    def __init__(
        self,
        node: Any,
        interface: NodeInterface,
        defaults: NodeSettings,
        apply: Callable[[NodeSettings, set[str]], None],
    ) -> None:
        given = _values(node.get_parameters_by_prefix(""))
        if SOURCE in given:
            given[SOURCE] = with_password(given[SOURCE])
        self.settings, self._apply = updated(defaults, given), apply
        for name in given:
            node.undeclare_parameter(name)
        for name, (value, declaration) in entries(self.settings).items():
            if among(name, interface.parameters):
                adjustable = among(name, ADJUSTABLE.get(interface.name, ()))
                listed = list(value) if isinstance(value, tuple) else value
                if name == SOURCE:
                    # Anyone on the network can read a parameter.
                    listed = without_secrets(value)
                descriptor = _descriptor(declaration, adjustable)
                node.declare_parameter(name, listed, descriptor, ignore_override=True)
        node.add_on_set_parameters_callback(self._on_set)

    def _on_set(self, parameters: list[Any]) -> Any:
        try:
            if values := _values({each.name: each for each in parameters}):
                settings = updated(self.settings, values)
                self._apply(settings, set(values))
                self.settings = settings
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)


def _values(parameters: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: list(each.value) if isinstance(each.value, array.array) else each.value
        for name, each in parameters.items()
        if not among(name, READ_BY_ROS)
    }


def _descriptor(declaration: Declaration, adjustable: bool) -> Any:
    descriptor = ParameterDescriptor(
        description=declaration.doc + (f" [{declaration.unit}]" if declaration.unit else ""),
        additional_constraints=declaration.allowed,
        read_only=not adjustable,
        # So that 1 is taken for 1.0. The declaration checks the type.
        dynamic_typing=adjustable and not isinstance(declaration.default, str),
    )
    low, high = declaration.at_least, declaration.at_most
    if low is not None and high is not None:
        if type(declaration.default) is float:
            span = FloatingPointRange(from_value=float(low), to_value=float(high))
            descriptor.floating_point_range = [span]
        elif type(declaration.default) is int:
            descriptor.integer_range = [IntegerRange(from_value=int(low), to_value=int(high))]
    return descriptor
