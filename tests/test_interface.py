"""What every command shares: its Python function, its page, its messages and what it needs installed."""

import ast
import errno
import io
import json
import sys
from pathlib import Path

import pytest

import panosite
from panosite.cli.main import main
from panosite.cli.page import commands_page
from panosite.core import extras

ROOT = Path(__file__).parents[1]


def test_each_public_name_is_the_one_that_editors_see_and_the_manual_lists():
    nodes = ast.walk(ast.parse((ROOT / "__init__.py").read_text("utf-8")))
    imports = [node for node in nodes if isinstance(node, ast.ImportFrom) and node.level and node.module]
    assert {node.names[0].name: f".{node.module}" for node in imports} == panosite._HOMES
    page = (ROOT / "docs/python.md").read_text("utf-8")
    for name, home in panosite._HOMES.items():
        assert getattr(panosite, name).__module__ == f"panosite{home}"
        assert f"`{name}" in page
    assert not hasattr(panosite, "bl_info")


def test_the_page_of_commands_is_up_to_date():
    page = (ROOT / "docs/commands.md").read_text("utf-8")
    assert page == commands_page(), "Run: python -m panosite.cli.page docs/commands.md"


def test_no_command_at_all_lists_them(capsys):
    assert main([]) == 2
    assert "Render labelled construction sites" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("origin", "installer", "advice"),
    [
        ({}, "", 'In the panosite folder, run: pip install ".[models]"'),
        ({"url": "file:///p", "dir_info": {}}, "uv", 'run: uv pip install ".[models]"'),
        (
            {"url": "file:///p.whl", "archive_info": {}},
            "pip",
            'pip install "panosite[models] @ file:///p.whl"',
        ),
        (
            {"url": "file:///p", "vcs_info": {"vcs": "git", "commit_id": "abc"}},
            "pip",
            'Run: pip install "panosite[models] @ git+file:///p@abc"',
        ),
    ],
)
def test_a_missing_extra_is_installed_from_where_panosite_was(monkeypatch, origin, installer, advice):
    monkeypatch.setattr(
        extras, "_record", {"direct_url.json": json.dumps(origin), "INSTALLER": installer}.get
    )
    assert extras.install_hint("torch.nn").endswith(advice)


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (ModuleNotFoundError(name="huggingface_hub"), "huggingface_hub is not installed"),
        (OSError(errno.ENOSPC, "No space left on device"), "No space left on device. Free some space"),
        (MemoryError(), "not enough memory"),
    ],
)
def test_the_machines_faults_get_one_message(monkeypatch, capsys, error, message):
    def fail():
        raise error

    monkeypatch.setattr("panosite.core.doctor.diagnose", fail)
    assert main(["doctor"]) == 1
    assert message in capsys.readouterr().err


def test_a_name_that_a_windows_pipe_cannot_spell_does_not_fail_the_run(monkeypatch, tmp_path):
    pipe = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.setattr(sys, "stdout", pipe)
    assert main(["preview", str(ROOT / "tests/stored/0.1.0/dataset"), str(tmp_path / "лист.png")]) == 0
    assert pipe.buffer.getvalue().startswith(b"Wrote")
