"""Follows objects through a walk, and finds where the camera and the objects stand."""
