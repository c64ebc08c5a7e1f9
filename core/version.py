"""The release number, which a test holds equal to the one in the Blender manifest."""

VERSION = "0.2.0"
