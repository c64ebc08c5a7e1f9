"""From footage to objects: views, detectors, stitching, tracking, SAM, planes, reports."""
