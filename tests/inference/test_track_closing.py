"""The filter and the closing step on sightings that are computed, with no pixels."""

import math
from dataclasses import replace

import numpy as np
import pytest

from panosite.core.sphere import angles
from panosite.inference.tracking.closing import close
from panosite.inference.tracking.landmark import Landmark
from panosite.inference.tracking.locate import Station
from panosite.inference.tracking.pieces import absorb_pieces
from panosite.inference.tracking.sightings import Sightings
from panosite.inference.tracking.walk import Log, Walk

DOOR = (0, 2.15)


def sighting(camera, place, heights=DOOR, name="door", score=0.9):
    offset = np.subtract([*place, 0], camera)
    distance = math.hypot(*offset[:2])
    seen = [angles(offset)[0], *(math.atan2(z - camera[2], distance - 0.1) for z in heights)]
    width = np.array([2 * math.atan2(0.45, distance)])
    return Sightings(np.array([seen]), width, np.zeros((1, 3)), np.array([score]), np.array([name], object))


def logged(cameras, doors, sees, stretch=lambda frame: 1.0, score=0.9):
    """A log in which a door that comes back into view gets a new landmark. Steps are `stretch` too long."""
    log, numbers, truth = Log(), {}, []
    for frame, camera in enumerate(np.array(cameras, float)):
        step = (camera - cameras[max(frame - 1, 0)]) * stretch(frame)
        believed = log.stations[-1].position + step if frame else camera
        doubt = np.eye(2) * 0.04**2
        log.stations.append(Station(frame, believed, 0, np.eye(3), frame - 1, step, doubt, True, frame > 0))
        visible = [k for k, door in enumerate(doors) if sees(frame, camera, door)]
        numbers = {k: numbers[k] for k in visible if k in numbers}
        seen = [sighting(camera, (0, 99))[:0]]
        for k in visible:
            heights = np.add(DOOR, doors[k][2])
            seen.append(sighting(camera, doors[k][:2], heights, score=score))
            if k not in numbers:
                numbers[k] = len(log.states)
                log.states[numbers[k]] = np.array([*(doors[k] + believed - camera)[:2], *heights])
            log.owners.append(numbers[k])
        log.sightings.append(Sightings.join(seen))
        truth += visible
    survey = close(log, "equirectangular", 1.7, None)
    tracks = [track for stop in survey.stops for track in stop.tracks]
    return survey, {(true, track and track.number) for true, track in zip(truth, tracks, strict=True)}


def test_two_views_settle_the_distance_of_a_window_of_unusual_height():
    cameras = np.array([[0, y, 1.7] for y in (0, 1.2, 2.4)])
    seen = [sighting(camera, (5, 2), (2.2, 2.7), "outer_window") for camera in cameras]
    landmark = Landmark(0, seen[0], cameras[0], floor=0)
    for one, camera in zip(seen[1:], cameras[1:], strict=True):
        landmark.update(one, camera)
    assert landmark.state == pytest.approx([5, 2, 2.2, 2.7], abs=0.25)


def test_covariances_stay_positive_over_a_long_stay():
    cameras = [np.array([3 * math.sin(k / 3), 2 * math.cos(k / 5), 1.7]) for k in range(800)]
    landmark = Landmark(0, sighting(cameras[0], (1, 2.4)), cameras[0], floor=0)
    for camera in cameras:
        landmark.drift(np.eye(2) * 0.03**2)
        landmark.update(sighting(camera, (1, 2.4)), camera)
    assert landmark.covariances == pytest.approx(landmark.covariances.transpose(0, 2, 1), abs=1e-9)
    assert np.linalg.eigvalsh(landmark.covariances).min() > 0
    assert landmark.state == pytest.approx([1, 2.4, *DOOR], abs=0.1)


def test_a_door_is_the_same_door_from_the_next_room():
    cameras = [(x, 2, 1.7) for x in range(-2, 7)] + [(6, 0, 1.7)] + [(x, -2, 1.7) for x in range(6, -3, -1)]
    _, pairs = logged(cameras, [(0, 0, 0), (1.1, 0, 0)], lambda frame, camera, door: camera[0] < 3)
    assert pairs == {(0, 1), (1, 2)}


def test_a_loop_closes_although_the_path_has_drifted_by_more_than_a_door():
    side = range(30)
    ring = [(k, 0) for k in side] + [(30, k) for k in side] + [(30 - k, 30) for k in side]
    ring += [(0, 30 - k) for k in side] + [(k, 0) for k in range(8)]
    doors = [(2, -2, 0), (3.2, -2, 0), (5.5, -2, 0), (4, 2, 0), (7, 2, 0)]

    def sees(frame, camera, door):
        return camera[1] == 0 and math.dist(camera[:2], door[:2]) < 6

    survey, pairs = logged(
        [(x, y, 1.7) for x, y in ring], doors, sees, lambda frame: 1.05 if 60 < frame <= 90 else 1
    )
    assert len(pairs) == len({number for _, number in pairs}) == 5
    assert survey.stops[-1].pose.position == pytest.approx((7, 0, 1.7), abs=0.2)


@pytest.mark.parametrize(
    ("place", "heights", "name", "hidden", "is_piece"),
    [
        ((0.3, 6), DOOR, "door", (4, 5, 6), True),
        ((0.3, 6), DOOR, "door", (5, 6), True),
        ((0.3, 6), DOOR, "door", (), False),  # Seen together with the door
        ((0.9, 6), DOOR, "door", (4, 5, 6), False),  # Beside it
        ((0.3, 6), (0.9, 2.15), "door", (4, 5, 6), False),  # Further off, and seen through it
        ((0.3, 6), DOOR, "column", (4, 5, 6), False),
    ],
)
def test_a_strip_where_a_door_was_missed_is_that_door(place, heights, name, hidden, is_piece):
    log = Log(states={0: np.array([0, 6, *DOOR]), 1: np.array([0.3, 4, *DOOR])})
    for frame in range(10):
        camera = np.array([0.3 * frame - 1.5, 0, 1.7])
        log.stations.append(Station(frame, camera, 0, np.eye(3), frame - 1, np.zeros(3), np.eye(2)))
        strip = replace(sighting(camera, place, heights, name), widths=np.array([0.04]))
        owners = [0] * (frame not in hidden) + [1] * (frame in (4, 5, 6))
        log.sightings.append(Sightings.join([(sighting(camera, (0, 6)), strip)[k] for k in owners]))
        log.owners += owners
    walk = absorb_pieces(Walk.of(log))
    assert walk.frames[walk.by_object[0]].tolist() == [k for k in range(10) if is_piece or k not in hidden]


def test_doors_above_each_other_stay_two():
    cameras = [(x, 2, 1.7) for x in range(4)] + [(3 - x, 2, 4.9) for x in range(4)]
    survey, pairs = logged(
        cameras, [(1, 0, 0), (1, 0, 3.2)], lambda _, camera, door: 0 < camera[2] - door[2] < 2
    )
    assert pairs == {(0, 1), (1, 2)}
    assert survey.stops[-1].tracks[0].position == pytest.approx([1, 0, 4.275], abs=0.1)


@pytest.mark.parametrize(("frames", "counts"), [((2, 3, 4, 5, 6), True), ((0, 3, 6, 9, 12), False)])
def test_weak_sightings_count_only_if_they_are_steady(frames, counts):
    cameras = [(0.7 * k, 0, 1.7) for k in range(14)]
    _, pairs = logged(cameras, [(4, 3, 0)], lambda frame, *_: frame in frames, score=0.48)
    assert pairs == {(0, 1 if counts else None)}
