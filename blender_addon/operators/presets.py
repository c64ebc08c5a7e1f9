"""Presets, and the artist's own files that they name."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, IntProperty, StringProperty

from ...core.errors import UserError
from ...core.files import claim_file
from ...procgen.settings.files import load_settings, save_settings
from ...procgen.settings.schema import Settings
from ..instances import Part, parts_of
from ..own_parts import part_file, save_part
from ..reports import Reporting
from ..setting_properties import read_settings
from ..state import paused
from .labelling import selection


def work_folder() -> Path:
    """Where a file browser starts."""
    return Path(bpy.data.filepath).parent if bpy.data.filepath else Path.home()


def file_properties(pattern: str, saving: bool = False) -> dict[str, Any]:
    """What the file browser reads from an operator."""
    return {
        "filepath": StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE"}),
        "filter_glob": StringProperty(default=pattern, options={"HIDDEN"}),
        "check_existing": BoolProperty(default=saving, options={"HIDDEN"}),
    }


_OVERWRITE = {"overwrite": BoolProperty(options={"HIDDEN", "SKIP_SAVE"})}


class _Saving(Reporting):
    """The file browser warns in red of the very file that will be replaced. Scripts pass `overwrite`."""

    def target(self, chosen: Path, context: Any) -> Path:
        raise NotImplementedError

    def check(self, context: Any) -> bool:
        before = self.filepath
        if Path(before).name and not Path(before).is_dir():
            self.filepath = str(self.target(Path(before), context))
        return self.filepath != before

    def claim(self, context: Any) -> Path:
        file = self.target(self.chosen_path(), context)
        claim_file(file, self.overwrite or (self.options.is_invoke and file == self.chosen_path()))
        return file


class SavePreset(_Saving):
    """Save the settings as the TOML file that `panosite generate --config` reads"""

    bl_idname, bl_label = "panosite.save_preset", "Save Preset"
    __annotations__ = file_properties("*.toml", saving=True) | _OVERWRITE

    def target(self, chosen: Path, context: Any) -> Path:
        return Path(bpy.path.ensure_ext(str(chosen), ".toml"))

    def ask(self, context: Any) -> set[str]:
        return self.browse(context, context.scene.panosite.preset or work_folder() / "site.toml")

    def run(self, context: Any) -> None:
        state, file = context.scene.panosite, self.claim(context)
        save_settings(read_settings(state.settings), file)
        state.preset = str(file)
        self.report({"INFO"}, f"Saved {file}.")


class LoadPreset(Reporting):
    """Replace every setting with those of a TOML preset"""

    bl_idname, bl_label, bl_options = "panosite.load_preset", "Load Preset", {"UNDO"}
    __annotations__ = file_properties("*.toml")

    def ask(self, context: Any) -> set[str]:
        return self.browse(context, context.scene.panosite.preset or f"{work_folder()}/")

    def run(self, context: Any) -> None:
        context.scene.panosite.adopt(load_settings(self.chosen_path()), context)
        context.scene.panosite.preset = str(self.chosen_path())


class CopyCommand(Reporting):
    """Copy the command that renders this batch from the saved preset, for another machine"""

    bl_idname, bl_label = "panosite.copy_command", "Copy Command"

    def run(self, context: Any) -> None:
        state = context.scene.panosite
        job = state.job()
        if not Path(state.preset).is_file() or load_settings(state.preset) != job.settings:
            raise UserError("These settings are not in a preset yet. Save one first.")
        context.window_manager.clipboard = command = job.command("sites", state.preset, scenes=state.scenes)
        self.report({"INFO"}, f"Copied: {command}")


class ResetSettings(Reporting):
    """Go back to the default settings"""

    bl_idname, bl_label, bl_options = "panosite.reset_settings", "Reset Settings", {"UNDO"}
    __annotations__ = {"group": StringProperty(description="One group alone", options={"SKIP_SAVE"})}

    def run(self, context: Any) -> None:
        state, settings = context.scene.panosite, Settings()
        if self.group:
            settings = replace(read_settings(state.settings), **{self.group: getattr(settings, self.group)})
        state.adopt(settings, context)


class AddPaths(Reporting):
    """Add the chosen files, or the whole folder if none is chosen"""

    bl_idname, bl_label, bl_options = "panosite.add_paths", "Add Files or Folder", {"UNDO"}
    __annotations__ = {
        "setting": StringProperty(options={"HIDDEN"}),
        "filepath": StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE"}),
        "files": CollectionProperty(type=bpy.types.OperatorFileListElement, options={"HIDDEN", "SKIP_SAVE"}),
    }

    def ask(self, context: Any) -> set[str]:
        return self.browse(context, f"{work_folder()}/")

    def run(self, context: Any) -> None:
        chosen = self.chosen_path()
        paths = [chosen.parent / file.name for file in self.files if file.name] or [chosen]
        _add_paths(context, self.setting, paths)


class RemovePath(Reporting):
    """Take this entry off the list. The file stays"""

    bl_idname, bl_label, bl_options = "panosite.remove_path", "Remove from List", {"UNDO"}
    __annotations__ = {"setting": StringProperty(), "place": IntProperty()}

    def run(self, context: Any) -> None:
        context.scene.panosite.settings.path_resolve(self.setting).remove(self.place)
        context.scene.panosite.refresh(context)


class AddPart(_Saving):
    """Save the selected instance to a file, so that sites place and label it among the generated parts"""

    bl_idname, bl_label, bl_options = "panosite.add_part", "Add to Preset", {"UNDO"}
    __annotations__ = file_properties("*.blend", saving=True) | _OVERWRITE

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Select an object that has a class, in Object Mode")
        return context.mode == "OBJECT" and bool(parts_of(selection(context)))

    def target(self, chosen: Path, context: Any) -> Path:
        return part_file(chosen, _selected_part(context).class_name)

    def ask(self, context: Any) -> set[str]:
        preset = context.scene.panosite.preset
        name = bpy.path.clean_name(_selected_part(context).objects[0].name).lower()
        folder = Path(preset).parent if preset else work_folder()
        return self.browse(context, self.target(folder / f"my_{name}", context))

    def run(self, context: Any) -> None:
        part, file = _selected_part(context), self.claim(context)
        save_part(part, context.evaluated_depsgraph_get(), file)
        _add_paths(context, "own_parts.files", [file])
        self.report({"INFO"}, f"Saved {file}. Settings > Own parts says how often it is placed.")


def _selected_part(context: Any) -> Part:
    selected = set(context.view_layer.objects.selected)
    parts = [part for part in parts_of(context.scene.objects) if not selected.isdisjoint(part.objects)]
    if len(parts) != 1:
        raise UserError(f"{len(parts)} instances are selected. Select one, or join them as one instance.")
    return parts[0]


def _add_paths(context: Any, setting: str, paths: list[Path]) -> None:
    entries = context.scene.panosite.settings.path_resolve(setting)
    with paused():
        for path in map(str, paths):
            if all(entry.path != path for entry in entries):
                entries.add().path = path
    context.scene.panosite.refresh(context)


OPERATORS = (SavePreset, LoadPreset, CopyCommand, ResetSettings, AddPaths, RemovePath, AddPart)
