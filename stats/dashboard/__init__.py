"""How far synthetic images are from real ones, and what to change. `compare.compare` does it all."""
