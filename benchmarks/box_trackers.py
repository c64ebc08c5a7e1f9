"""Runs ByteTrack and OC-SORT for `tracking.py`, in an environment that has the `trackers` package.

Reads walks of frames of [left, top, right, bottom, score] as JSON from standard input. Writes, for each
tracker and each of its settings, the seconds taken and an id for every box; -1 is none.
"""

import itertools
import json
import sys
import time

import numpy as np
import supervision  # pyright: ignore[reportMissingImports]
import trackers  # pyright: ignore[reportMissingImports]


def follow(tracker: "trackers.ByteTrackTracker", frames: list[list[list[float]]]) -> list[list[int]]:
    ids = []
    for frame in frames:
        boxes, own = np.reshape(frame, (-1, 5)), np.full(len(frame), -1)
        found = supervision.Detections(
            boxes[:, :4], confidence=boxes[:, 4], data={"k": np.arange(len(frame))}
        )
        tracked = tracker.update(found)
        if len(tracked):
            own[tracked.data["k"]] = tracked.tracker_id
        ids.append(own.tolist())
    return ids


def main() -> None:
    walks, runs = json.load(sys.stdin), []
    # The defaults suit 30 frames a second. At one, boxes hardly overlap, so they may be widened first.
    for seconds, margin, high in itertools.product((1, 3, 10), (0, 1.5, 3, 6), (0.4, 0.55)):
        shared = {"frame_rate": 1, "lost_track_buffer": 30 * seconds, "minimum_consecutive_frames": 1}
        shared |= {
            "minimum_iou_threshold": 0.1,
            "high_conf_det_threshold": high,
            "iou": trackers.BIoU(margin),
        }
        for name, kind, own in (
            ("bytetrack", trackers.ByteTrackTracker, {"track_activation_threshold": high}),
            ("ocsort", trackers.OCSORTTracker, {}),
        ):
            start = time.process_time()
            ids = [follow(kind(**shared, **own), frames) for frames in walks]
            settings = f"kept {seconds} s, boxes widened by {margin}, sure from {high}"
            runs.append(
                {"name": name, "settings": settings, "seconds": time.process_time() - start, "ids": ids}
            )
    json.dump(runs, sys.stdout)


if __name__ == "__main__":
    main()
