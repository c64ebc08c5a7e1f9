"""Each architecture's losses, behind one interface."""

from typing import Any

from .base import Objective


def objective_for(network: Any) -> Objective:
    """The objective of a `Network`. Only the library of its own architecture is imported."""
    if network.card.family == "rfdetr":
        from .rf_detr import RFDETRObjective

        return RFDETRObjective(network)
    if network.card.family == "mask2former":
        from .mask2former import Mask2FormerObjective

        return Mask2FormerObjective(network)
    from .yolo import YoloObjective

    return YoloObjective(network)
