"""Running networks: ONNX graphs and sessions, GPUs, TensorFlow's set-up and pretrained weights."""
