"""The GPUs that Cycles can use."""

import bpy

_BACK_ENDS = ("OPTIX", "CUDA", "METAL", "HIP", "ONEAPI")  # best first


def _best() -> tuple[str, list]:
    preferences = bpy.context.preferences.addons["cycles"].preferences
    built = {entry[0] for entry in preferences.get_device_types(bpy.context)}
    for back_end in (name for name in _BACK_ENDS if name in built):
        found = [device for device in preferences.get_devices_for_type(back_end) if device.type == back_end]
        if found:
            return back_end, found
    return "NONE", []


def gpus() -> list[str]:
    """The names of the GPUs of the best back end that has any."""
    return [device.name for device in _best()[1]]


def use_gpus(scene: bpy.types.Scene, number: int | None) -> None:
    """Renders on one of `gpus()`, or on all of them; on the CPU if there are none."""
    back_end, found = _best()
    scene.cycles.device = "GPU" if found else "CPU"
    if found:
        preferences = bpy.context.preferences.addons["cycles"].preferences
        preferences.compute_device_type = back_end
        chosen = {device.id for device in (found if number is None else [found[number]])}
        for device in preferences.devices:
            device.use = device.id in chosen
        scene.cycles.denoising_use_gpu = True
