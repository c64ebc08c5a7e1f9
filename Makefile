BIN := .venv/bin
READY := .venv/.ready
DEMO := out/demo

.PHONY: setup demo test extension bpy5

setup: $(READY)

# bpy 4.5 exists for Python 3.11 alone. Where that is missing, uv fetches it.
$(BIN)/python:
	python3.11 -m venv .venv 2>/dev/null || { \
	  rm -rf .venv && uv=$$(command -v uv || { python3 -m venv .venv-uv && .venv-uv/bin/pip install -q uv >&2 && echo .venv-uv/bin/uv; }) \
	  && "$$uv" venv --seed --python 3.11 .venv; }

$(READY): pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --upgrade pip
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[all,yolo,dev]"
	touch $@

# The commands replace nothing, so the last demo's results are removed first.
demo: $(READY)
	rm -rf $(addprefix $(DEMO)/,sites walk photo inventory)
	$(BIN)/panosite generate $(DEMO)/sites --scenes 8 --size 512
	$(BIN)/panosite preview $(DEMO)/sites $(DEMO)/sites.png --count 24 --overwrite
	$(BIN)/panosite segment docs/demo $(DEMO)/photo
	$(BIN)/panosite generate $(DEMO)/walk --scenes 1 --scenario door_corridor --view walk --size 640 --quality draft --set walk.frames=16
	$(BIN)/panosite segment $(DEMO)/walk/videos/s0_000000.mp4 $(DEMO)/inventory
	@echo "Contact sheet:           $(DEMO)/sites.png"
	@echo "Report on a photograph:  $(DEMO)/photo/index.html"
	@echo "Report on a walk:        $(DEMO)/inventory/index.html"

test: $(READY)
	$(BIN)/ruff check .
	$(BIN)/pyright
	$(BIN)/pytest -q

extension: $(READY)
	$(BIN)/python .ci/build_extension.py

# The add-on's tests also run on Blender 5.2 once this is there. That bpy exists for Python 3.13 alone.
bpy5: .venv-bpy5/.ready

.venv-bpy5/.ready:
	rm -rf .venv-bpy5
	python3.13 -m venv .venv-bpy5 2>/dev/null \
	  || micromamba create --quiet --yes --prefix ./.venv-bpy5 --channel conda-forge python=3.13 pip \
	  || uv venv --seed --python 3.13 .venv-bpy5
	.venv-bpy5/bin/python -m pip install --quiet "bpy>=5.2,<5.3"
	touch $@
