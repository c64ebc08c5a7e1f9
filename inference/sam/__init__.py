"""Segment Anything: masks that follow the picture's edges, and coarser labels sharpened by them."""
