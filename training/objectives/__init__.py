"""Each architecture's losses, behind one interface."""

from ...inference.detectors.network import Network
from .base import Objective


def objective_for(network: Network) -> Objective:
    if network.card.family == "rfdetr":
        from .rf_detr import RFDETRObjective

        return RFDETRObjective(network)
    if network.card.family == "mask2former":
        from .mask2former import Mask2FormerObjective

        return Mask2FormerObjective(network)
    from .yolo import YoloObjective

    return YoloObjective(network)
