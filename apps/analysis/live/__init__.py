"""The live socket: samples in, emotions out."""
