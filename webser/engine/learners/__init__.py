"""Learners: each takes a `FitInput` and gives an ONNX graph from features to probabilities."""
