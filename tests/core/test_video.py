import itertools
import struct
from fractions import Fraction

import av
import numpy as np
import pytest

from panosite.core.errors import UserError
from panosite.core.footage import open_footage
from panosite.core.video import read_video, write_video

TEXTURE = np.random.default_rng(0).integers(0, 255, (32, 64, 3), np.uint8)


def numbered(number):
    """A frame whose top left corner is as bright as its number is high."""
    pixels = np.roll(TEXTURE, number, axis=1)
    pixels[:16, :16] = 2 * number
    return pixels


def number_of(pixels):
    return round(pixels[4:12, 4:12].mean() / 2 + 0.3)


def encode(path, milliseconds, codec="libx264", options=(), container_options=None, tracks=1, turn=0):
    with av.open(str(path), "w", options=container_options) as container:
        settings = {"crf": "8", "g": "10", "x265-params": "log-level=none", **dict(options)}
        streams = [container.add_stream(codec, 25, settings) for _ in range(tracks)]
        for stream in streams:
            stream.width, stream.height, stream.pix_fmt = 64, 32, "yuv420p"
            stream.codec_context.time_base = Fraction(1, 1000)
            if turn:
                stream.set_display_rotation(turn)
        for stream in streams:
            for number, time in enumerate(milliseconds):
                frame = av.VideoFrame.from_ndarray(numbered(number), format="rgb24")
                frame.pts, frame.time_base = time, Fraction(1, 1000)
                container.mux(stream.encode(frame))
            container.mux(stream.encode(None))
    return path


STEADY = range(0, 4000, 40)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "libx264", {}),
        ("open groups.mp4", "libx264", {"x264-params": "open-gop=1:b-adapt=0:bframes=3"}),
        ("one group.MOV", "libx264", {"g": "1000"}),
        ("b.mkv", "libx265", {}),
        ("c.ts", "libx264", {}),
        ("d.webm", "libvpx-vp9", {"deadline": "realtime"}),
    ],
)
def test_sampling_gives_what_decoding_every_frame_would(tmp_path, name, codec, options):
    path, notes = encode(tmp_path / name, STEADY, codec, options), []
    with av.open(str(path)) as container:
        every = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]
    for fps, numbers in {1: [0, 25, 50, 75], 0.7: [0, 36, 72], 5: range(0, 100, 5), 60: range(100)}.items():
        frames = list(read_video(path, fps, note=notes.append))
        assert [frame.time for frame in frames] == pytest.approx([number / 25 for number in numbers])
        assert all((frame.pixels == every[n]).all() for frame, n in zip(frames, numbers, strict=True))
    assert [frame.tick for frame in read_video(path, 1, first_tick=2)] == [2, 3]
    assert notes == []


def test_a_variable_frame_rate_is_followed_by_its_timestamps(tmp_path):
    path = encode(tmp_path / "a.mkv", [0, 100, 200, 900, 1100, 1200, 4500, 4600, 5000])
    frames = list(read_video(path, 1))
    assert [(frame.tick, frame.time) for frame in frames] == [(0, 0), (1, 1.1), (4, 4.5), (5, 5)]
    assert [number_of(frame.pixels) for frame in frames] == [0, 4, 6, 8]


@pytest.mark.parametrize(("name", "options"), [("a.mp4", {"movflags": "+faststart"}), ("a.mkv", None)])
def test_a_truncated_video_gives_its_readable_part_and_says_so(tmp_path, name, options):
    path, notes = encode(tmp_path / name, STEADY, container_options=options), []
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 65 // 100])
    assert [frame.time for frame in open_footage(path, note=notes.append).frames()] == [0, 1, 2]
    assert len(notes) == 1
    assert "truncated" in notes[0]
    assert "of 4.0 s" in notes[0]


def test_an_mp4_that_lost_its_index_is_called_truncated(tmp_path):
    path = encode(tmp_path / "a.mp4", STEADY)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(UserError, match="truncated"):
        open_footage(path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "empty"), (b"site notes", "neither a video"), (b"ffconcat version 1.0\nfile a.mp4\n", "neither")],
)
def test_what_is_no_video_is_refused(tmp_path, content, cause):
    encode(tmp_path / "a.mp4", STEADY[:3])
    (tmp_path / "b.mp4").write_bytes(content)
    with pytest.raises(UserError, match=f"b.mp4 is {cause}"):
        open_footage(tmp_path / "b.mp4")


def test_a_phone_video_comes_out_upright(tmp_path):
    (frame,) = read_video(encode(tmp_path / "a.mp4", STEADY[:3], turn=-90), 1)
    assert frame.pixels.shape == (64, 32, 3)
    assert frame.pixels[4:12, -12:-4].max() < 8  # The black corner has gone clockwise, to the top right.


@pytest.mark.parametrize(("transfer", "grey", "white"), [(16, 0.38, 0.58), (18, 0.38, 0.75)])
def test_hdr_is_tone_mapped(tmp_path, transfer, grey, white):
    """The signal levels are BT.2408's for a grey card and for a white wall."""
    signal = np.zeros((32, 96, 3), np.uint16)
    signal[:, 32:64], signal[:, 64:] = grey * 65535, white * 65535
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        stream = container.add_stream("libx265", 25, {"x265-params": "log-level=none"})
        stream.width, stream.height, stream.pix_fmt = 96, 32, "yuv420p10le"
        stream.codec_context.color_trc = transfer
        frame = av.VideoFrame.from_ndarray(signal, format="rgb48le").reformat(format="yuv420p10le")
        frame.color_trc = transfer
        container.mux([*stream.encode(frame), *stream.encode(None)])
    (frame,) = read_video(tmp_path / "a.mkv", 1)
    assert frame.pixels[16, [16, 48, 80], 1] == pytest.approx([0, 100, 231], abs=4)


def tag_as_spherical(path, more=""):
    """Add Google's spherical video tags to the one track of an MP4 whose index comes last."""
    names = {
        "Spherical": "true",
        "Stitched": "true",
        "StitchingSoftware": "test",
        "ProjectionType": "equirectangular",
    }
    tags = "".join(f"<GSpherical:{name}>{value}</GSpherical:{name}>" for name, value in names.items())
    box = b"uuid" + bytes.fromhex("ffcc8263f8554a938814587a02521fdd") + (tags + more).encode()
    content = bytearray(path.read_bytes())
    for kind in (b"moov", b"trak"):
        start = content.rindex(kind) - 4
        (size,) = struct.unpack_from(">I", content, start)
        struct.pack_into(">I", content, start, size + len(box) + 4)
    content[start + size : start + size] = struct.pack(">I", len(box) + 4) + box
    path.write_bytes(content)
    return path


def test_tags_make_a_16_by_9_video_a_panorama(tmp_path):
    path = encode(tmp_path / "a.mp4", STEADY[:3])
    assert open_footage(path).projection is None
    assert open_footage(tag_as_spherical(path)).projection == "equirectangular"


def test_tagged_stereo_and_a_track_for_each_lens_are_refused(tmp_path):
    mode = "<GSpherical:StereoMode>top-bottom</GSpherical:StereoMode>"
    with pytest.raises(UserError, match="stereo"):
        open_footage(tag_as_spherical(encode(tmp_path / "a.mp4", STEADY[:3]), mode))
    with pytest.raises(UserError, match="dual fisheye"):
        open_footage(encode(tmp_path / "b.mp4", STEADY[:3], tracks=2))


def test_a_written_video_keeps_its_colours_and_its_rate(tmp_path):
    colour = np.full((33, 65, 3), (200, 60, 30), np.uint8)
    write_video(tmp_path / "walk 1.mp4", itertools.repeat(colour, 3), 0.5)
    footage = open_footage(tmp_path / "walk 1.mp4")
    frames = list(footage.frames())
    assert footage.count == 3
    assert [(frame.sequence, frame.time) for frame in frames] == [("walk 1", time) for time in (0, 2, 4)]
    assert frames[0].pixels[8, 8] == pytest.approx([200, 60, 30], abs=4)
