"""Quicker ways to run a model than PyTorch in float32, each checked against it before it is trusted."""
