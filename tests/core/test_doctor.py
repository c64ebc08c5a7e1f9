import pytest

from panosite.cli.main import main
from panosite.core import doctor
from panosite.core.extras import EXTRAS


def test_a_missing_extra_is_named_with_its_command_and_is_no_fault(monkeypatch, capsys):
    monkeypatch.setattr(doctor, "EXTRAS", {"cluster": ("not_installed_anywhere",)})
    monkeypatch.setitem(EXTRAS, "cluster", ("not_installed_anywhere",))
    assert main(["doctor"]) == 0
    lines = {line.split()[1]: line for line in capsys.readouterr().out.splitlines()}
    assert lines["cluster"].startswith("missing") and 'pip install ".[cluster]"' in lines["cluster"]
    assert lines["core"].startswith("ok")


def test_an_unusable_cache_is_a_fault(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(doctor, "EXTRAS", {})
    (tmp_path / "file").touch()
    monkeypatch.setenv("PANOSITE_CACHE", str(tmp_path / "file"))
    assert main(["doctor"]) == 1
    assert "Set PANOSITE_CACHE" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("code", "detail"),
    [
        ("raise ImportError('libXi.so.6: cannot open shared object file')", "apt install"),
        ("raise ImportError('numpy.core.multiarray failed')", "multiarray failed. In the panosite folder"),
        ("import os; os._exit(3)", "crashed with status 3"),
    ],
)
def test_a_library_that_does_not_load_is_broken(code, detail):
    finding = doctor.probe(code, "render")
    assert finding.state == "broken" and detail in finding.detail
