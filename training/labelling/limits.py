"""How many frames `label` takes. Nothing heavy is imported here, so that `--help` is quick."""

FRAMES = 40
MOST_FRAMES = 2000
