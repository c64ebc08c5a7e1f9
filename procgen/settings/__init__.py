"""Each setting is declared once, with default, range, unit and help."""
