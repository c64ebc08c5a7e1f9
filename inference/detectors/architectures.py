"""The architectures by name. Nothing is imported here, so that `--help` can list them quickly."""

USUAL_SIZES = {
    "rfdetr-seg-nano": 312,
    "rfdetr-seg-small": 384,
    "rfdetr-seg-medium": 432,
    "rfdetr-seg-large": 504,
    "rfdetr-seg-xlarge": 624,
    "rfdetr-seg-2xlarge": 768,
    "mask2former": 384,
    **{f"yolo11{scale}-seg": 640 for scale in "nsmlx"},
}
"""Each architecture, with the side of the views that it takes when it starts from COCO's weights."""
