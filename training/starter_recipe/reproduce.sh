#!/usr/bin/env bash
# Renders the starter's data and trains it: `bash training/starter_recipe/reproduce.sh FOLDER [PERCENT]`.
# PERCENT (100) scales the scenes, and so the steps. The same command goes on after an interruption.
set -euo pipefail
out=$1
percent=${2:-100}

render() { # preset, seed, scenes
  panosite generate "$out/seed-$2" --config "$(dirname "$0")/$1.toml" --seed "$2" \
    --scenes $((($3 * percent + 99) / 100)) --view panorama --size 768 --quality draft
}
render sites 1 99
render sites 2 699
render rare 3 370

first=(--synthetic "$out/seed-1" --synthetic "$out/seed-2" --held-back 0 --copy-paste 0)
second=(--synthetic "$out/seed-2" --synthetic "$out/seed-3" --held-back 0 --copy-paste 0)
tuning=(--optimiser muon --frozen-blocks 6)
panosite train "$out/head" "${first[@]}" --arch rfdetr-seg-nano --start dinov2 --size 336 \
  --backbone-rate 0 --epochs 1.5 --learning-rate 4e-4
panosite train "$out/tuned" "${first[@]}" --start "$out/head" "${tuning[@]}" \
  --stacked 0.7 --epochs 1.3 --learning-rate 6e-4
panosite train "$out/model" "${second[@]}" --start "$out/tuned" "${tuning[@]}" --size 392 \
  --stacked 0.5 --epochs 0.7 --learning-rate 5e-4 --seed 1
