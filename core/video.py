"""Video, read by timestamp and written as H.264. PyAV is imported only once a video is opened."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from .errors import UserError
from .files import atomic
from .hdr import TRANSFERS, tone_map

VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mts", ".m2ts", ".ts", ".mpg", ".wmv"}
MAX_VIDEO_PIXELS = 8192 * 8192

# Playlists are left out: they would make FFmpeg open other files, or addresses.
_CONTAINERS = "mov,matroska,avi,mpegts,mpeg,asf"
_EARLY = 0.002  # Seconds. Containers round timestamps to a millisecond.


@dataclass(frozen=True)
class VideoFrame:
    tick: int  # The frame is the first at or after tick / fps seconds.
    time: float  # Seconds from the start of the video
    pixels: np.ndarray  # Upright uint8 RGB (height, width, 3)


@dataclass(frozen=True)
class VideoHeader:
    duration: float | None  # Seconds, as the file declares it
    rate: float | None  # Frames a second, on average
    tracks: int  # Video tracks of the main one's size; a raw 360° file has one for each lens
    spherical: bool
    stereo: bool


def read_video_header(path: Path) -> VideoHeader:
    with _opened(path) as (container, stream):
        frames = (frame for packet in container.demux(stream) for frame in _decode(stream, packet, []))
        first = next(frames, None)
        if first is None:
            raise UserError(f"{path} holds no frame that can be decoded. Copy or export it again.")
        stereo = first.side_data.get("STEREO3D")
        size = stream.width, stream.height
        return VideoHeader(
            _duration(container, stream),
            float(stream.average_rate) if stream.average_rate else None,
            sum((other.width, other.height) == size for other in container.streams.video),
            first.side_data.get("SPHERICAL") is not None,
            stereo is not None and any(bytes(stereo)[:4]),  # The packing comes first; 0 is one eye.
        )


def read_video(
    path: Path, fps: float, first_tick: int = 0, note: Callable[[str], None] = lambda text: None
) -> Iterator[VideoFrame]:
    """The first frame at or after each multiple of 1 / `fps` seconds, and no frame twice.

    Damage is passed over, and `note` is told of it at the end.
    """
    faults: list[Exception] = []
    with _opened(path) as (container, stream):
        stream.thread_type = "AUTO"
        start, unit = stream.start_time or 0, float(stream.time_base)
        due, fed, reached = first_tick / fps - _EARLY, -math.inf, 0.0
        held: list[Any] = []
        for packet in _packets(container, stream, faults):
            if packet is None and fed < due:
                break
            time, key = math.inf, False
            if packet is not None and packet.pts is not None:
                time, key = (packet.pts - start) * unit, packet.is_keyframe
                reached = max(reached, time + (packet.duration or 0) * unit)
            # Packets are decoded only once a wanted frame needs them. A key frame spares those before it.
            if held and key and time <= due + 2 * _EARLY:
                held.clear()
                stream.codec_context.flush_buffers()
            held.append(packet)
            if max(fed, time) < due:
                continue
            fed = max(fed, time)
            for frame in (frame for waiting in held for frame in _decode(stream, waiting, faults)):
                stamp = frame.dts if frame.pts is None else frame.pts
                shown = -math.inf if stamp is None else (stamp - start) * unit
                if shown >= due:
                    tick = math.floor((shown + _EARLY) * fps + 1e-9)
                    due, reached = (tick + 1) / fps - _EARLY, max(reached, shown)
                    yield VideoFrame(tick, round(max(shown, 0.0), 6), _pixels(frame))
            held.clear()
        declared = _duration(container, stream)
        if declared and reached < declared - max(0.25, 1.5 / float(stream.average_rate or 1)):
            note(f"{path} is truncated: only the first {reached:.1f} s of {declared:.1f} s could be read.")
        elif faults:
            note(f"{path} is damaged or truncated: the frames that could not be decoded were left out.")


def write_video(path: Path, frames: Iterable[np.ndarray], fps: float, crf: int = 20) -> None:
    """Write uint8 RGB frames of one size as an MP4 that browsers play. A lower `crf` is a better picture."""
    import av

    options = {"movflags": "+faststart"}  # With the index first, a copy that is cut short still plays.
    with atomic(path) as scratch, av.open(str(scratch), "w", options=options) as container:
        rate = Fraction(fps).limit_denominator(1001)
        stream: Any = container.add_stream("libx264", rate, {"crf": str(crf), "preset": "veryfast"})
        stream.pix_fmt = "yuv420p"
        for number, pixels in enumerate(frames):
            height, width = (side - side % 2 for side in pixels.shape[:2])  # H.264 takes even sides only.
            if number == 0:
                stream.height, stream.width = height, width
                stream.codec_context.colorspace = 6  # BT.601, by which PyAV converts; players assume BT.709.
            even = np.ascontiguousarray(pixels[:height, :width])
            container.mux(stream.encode(av.VideoFrame.from_ndarray(even, format="rgb24")))
        container.mux(stream.encode(None))


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, Any]]:
    import av.error

    if path.stat().st_size == 0:
        raise UserError(f"{path} is empty. Copy it from the camera again.")
    try:
        options = {"format_whitelist": _CONTAINERS}
        container = av.open(str(path.resolve()), container_options=options, metadata_errors="replace")
    except av.error.FFmpegError as error:
        with path.open("rb") as file:
            if file.read(8)[4:] == b"ftyp":
                raise UserError(
                    f"{path} is truncated: an MP4's index comes last, and without it no frame can be read. "
                    "Copy or export it again, or have the camera repair the recording."
                ) from error
        raise UserError(
            f"{path} is neither a video nor an image that panosite reads. Export it as MP4, JPEG or PNG."
        ) from error
    with container:
        stream = container.streams.best("video")
        if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
            raise UserError(f"{path} has no video track that can be decoded. Export it as an H.264 MP4.")
        if stream.width * stream.height > MAX_VIDEO_PIXELS:
            raise UserError(f"{path} is {stream.width}×{stream.height}, over the limit. Export it at 8K.")
        yield container, stream


def _duration(container: Any, stream: Any) -> float | None:
    if stream.duration:
        return float(stream.duration * stream.time_base)
    if "DURATION" in stream.metadata:  # Matroska. The container's own figure covers the sound too.
        hours, minutes, seconds = map(float, stream.metadata["DURATION"].split(":"))
        return 3600 * hours + 60 * minutes + seconds - float((stream.start_time or 0) * stream.time_base)
    return container.duration / 1e6 if container.duration else None


def _packets(container: Any, stream: Any, faults: list[Exception]) -> Iterator[Any]:
    """Every packet that can be read, and then None, which drains the decoder."""
    import av.error

    try:
        for packet in container.demux(stream):
            if packet.is_corrupt:
                faults[:] = [EOFError()]
            elif packet.size:
                yield packet
    except av.error.FFmpegError as error:
        faults[:] = [error]
    yield None


def _decode(stream: Any, packet: Any, faults: list[Exception]) -> list[Any]:
    import av.error

    try:
        return stream.codec_context.decode(packet)
    except av.error.FFmpegError as error:
        faults[:] = [error]
        return []


def _pixels(frame: Any) -> np.ndarray:
    if frame.color_trc in TRANSFERS:
        pixels = tone_map(frame.to_ndarray(format="rgb48le"), frame.color_trc)
    else:
        pixels = frame.to_ndarray(format="rgb24")
    return np.ascontiguousarray(np.rot90(pixels, round(frame.rotation / 90)))
