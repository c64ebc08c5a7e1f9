"""Scores against ground truth, and the real-against-synthetic dashboard."""
