"""A model as one ONNX graph, from a waveform to its outputs, which runs without webser.

The networks in it are the very graphs that are served. The NumPy steps around them have to be
said again in ONNX's operations, with the same constants, and a test holds the two together.
"""
