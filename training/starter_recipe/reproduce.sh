#!/usr/bin/env bash
# Renders the starter's data and trains it: `bash training/starter_recipe/reproduce.sh FOLDER`.
set -euo pipefail
out=$1
render=(--config "$(dirname "$0")/sites.toml" --view panorama --size 768 --quality draft)

panosite generate "$out/first" "${render[@]}" --seed 1 --scenes 99
panosite generate "$out/second" "${render[@]}" --seed 2 --scenes 517
panosite train "$out/model" --synthetic "$out/first" --synthetic "$out/second" \
  --arch rfdetr-seg-nano --start dinov2 --size 336 --backbone-rate 0 --epochs 2 --batch-size 8 \
  --learning-rate 4e-4 --held-back 0.005 --validate-every 1000 --copy-paste 0
