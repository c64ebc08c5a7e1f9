"""An MP4 through Blender's own FFmpeg, for the add-on, whose Python has no PyAV."""

import math
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

import bpy

from .imaging import no_room


def encode_video(path: Path, frames: Sequence[Path], fps: float) -> None:
    """H.264 from the pictures of one folder, which have one size with even sides."""
    scene = bpy.data.scenes.new("panosite video")
    try:
        _lay_out(scene, frames, fps)
        # Blender would read "#" and "{" in the user's path as its own placeholders.
        with tempfile.TemporaryDirectory(prefix="panosite-") as folder:
            scene.render.filepath = draft = str(Path(folder) / "walk.mp4")
            bpy.ops.render.render(animation=True, scene=scene.name)
            if _length(draft) != len(frames):
                raise no_room()
            shutil.copyfile(draft, path)
    finally:
        bpy.data.scenes.remove(scene)


def _lay_out(scene: bpy.types.Scene, frames: Sequence[Path], fps: float) -> None:
    editor, output = scene.sequence_editor_create(), scene.render
    strips = editor.strips if hasattr(editor, "strips") else editor.sequences  # Renamed in Blender 4.4.
    strip = strips.new_image("frames", str(frames[0]), channel=1, frame_start=1)
    for frame in frames[1:]:
        strip.elements.append(frame.name)
    scene.frame_start, scene.frame_end = 1, len(frames)
    scene.view_settings.view_transform, output.dither_intensity = "Standard", 0
    output.resolution_x, output.resolution_y = strip.elements[0].orig_width, strip.elements[0].orig_height
    output.resolution_percentage, output.fps, output.fps_base = 100, math.ceil(fps), math.ceil(fps) / fps
    if hasattr(output.image_settings, "media_type"):  # Blender 5
        output.image_settings.media_type = "VIDEO"
    output.image_settings.file_format = "FFMPEG"
    output.ffmpeg.format, output.ffmpeg.codec = "MPEG4", "H264"
    output.ffmpeg.constant_rate_factor = "PERC_LOSSLESS"


def _length(file: str) -> int:
    """In frames. Blender reports no failed write, but a file that is cut short has no index."""
    video = bpy.data.images.load(file)
    try:
        return video.frame_duration
    finally:
        bpy.data.images.remove(video)
