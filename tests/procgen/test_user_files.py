import pytest

from panosite.core.errors import UserError
from panosite.procgen.user_files import MODEL_SUFFIXES, find_files


def test_only_real_files_of_the_kind_are_found(tmp_path):
    for name in ("oak.blend/Oak.BLEND", "oak.blend/._Oak.BLEND", "oak.blend/readme.txt", "ash.glb"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    found = find_files((str(tmp_path),), MODEL_SUFFIXES, "clutter.props")
    assert found == (str(tmp_path / "ash.glb"), str(tmp_path / "oak.blend" / "Oak.BLEND"))
    with pytest.raises(UserError, match=r"has no \.hdr file"):
        find_files((str(tmp_path),), (".hdr",), "lighting.hdris")
