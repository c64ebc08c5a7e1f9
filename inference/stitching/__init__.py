"""From the detections in each view to one instance for each object in the frame."""
