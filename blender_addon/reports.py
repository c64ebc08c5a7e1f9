"""Errors and results as Blender's reports, also where no operator is running."""

import traceback
from pathlib import Path
from typing import Any

import bpy

from ..core.errors import UserError
from ..procgen.store import DISK_FULL


def explain(error: Exception) -> str:
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError) and error.errno in DISK_FULL:
        place = error.filename2 or error.filename or "the output"
        return f"There is no room left on the disk of {place}. Free some space, then try again."
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}." if error.filename else str(error)
    place = traceback.extract_tb(error.__traceback__)[-1]
    cause = f"{type(error).__name__}: {str(error).strip()}"
    return f"panosite failed at {Path(place.filename).name}:{place.lineno} ({cause}). Please report this."


class Reporting(bpy.types.Operator):
    """An operator whose errors become reports. Subclasses write `run`, and `ask` if they open a dialog."""

    def run(self, context: Any) -> None:
        raise NotImplementedError

    def ask(self, context: Any) -> set[str] | None:
        """What `invoke` returns, or None to run at once."""
        return None

    def execute(self, context: Any) -> set[str]:
        try:
            self.run(context)
        except Exception as error:
            return self._failed(error)
        return {"FINISHED"}

    def invoke(self, context: Any, event: Any) -> set[str]:
        try:
            return self.ask(context) or self.execute(context)
        except Exception as error:
            return self._failed(error)

    def browse(self, context: Any, start: Path | str) -> set[str]:
        """Opens the file browser on the operator's `filepath`."""
        self.filepath = str(start)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def chosen_path(self) -> Path:
        if not self.filepath:
            raise UserError("No file or folder was named. Type a name.")
        return Path(bpy.path.abspath(self.filepath)).resolve()

    def _failed(self, error: Exception) -> set[str]:
        self.report({"ERROR"}, explain(error))
        return {"CANCELLED"}


def tell(level: str, message: str) -> None:
    """Reports from a timer or a property's update."""
    windows = bpy.context.window_manager.windows
    if bpy.app.background or not windows:
        print(f"panosite: {message}")
        return
    with bpy.context.temp_override(window=windows[0]):
        bpy.ops.panosite.tell("INVOKE_DEFAULT", level=level, message=message)


class Tell(bpy.types.Operator):
    """Blender shows the reports of an operator that a script has called only once it is modal"""

    bl_idname, bl_label, bl_options = "panosite.tell", "panosite", {"INTERNAL"}
    __annotations__ = {"level": bpy.props.StringProperty(), "message": bpy.props.StringProperty()}

    def invoke(self, context: Any, event: Any) -> set[str]:
        self.timer = context.window_manager.event_timer_add(0.05, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[str]:
        context.window_manager.event_timer_remove(self.timer)
        self.report({self.level}, self.message)
        return {"FINISHED", "PASS_THROUGH"}
