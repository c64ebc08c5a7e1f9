"""Settings -> scene plan -> Blender objects -> renders -> labelled pictures."""
