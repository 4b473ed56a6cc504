"""Learners: each takes a `Lesson` and gives an ONNX graph from features to probabilities."""
