"""What each route can do. It is known without starting one, which may import Paddle."""

from typing import NamedTuple

from reports.results import BUILT_IN_ROUTE


class RouteTraits(NamedTuple):
    option: str
    """The field of a Target that only this route reads."""
    script: str = ""
    """The template of its repro scripts, where that is not the backend's."""
    is_shipped: bool = True
    """Whether it converts saved Paddle programs, with faults that are not ours to mend."""
    folds_constants: bool = False
    """Whether it is given a model with the ops on constants folded, and the unused ones dropped."""


ROUTES = {
    BUILT_IN_ROUTE: RouteTraits("converters", is_shipped=False),
    "paddle3": RouteTraits("route_source", "paddle3", folds_constants=True),
    "paddle2onnx": RouteTraits("route_option", "paddle2onnx"),
}
