"""The floor plan: rooms, where the openings go, and the walls round them."""
