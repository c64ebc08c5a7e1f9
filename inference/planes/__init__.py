"""Walls, floor and ceiling: as masks on a panorama, and as a 3D model of the room."""
