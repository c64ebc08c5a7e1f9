"""What everything is made of: procedural textures, and the choice of materials for a scene."""
