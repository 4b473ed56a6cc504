"""Emotions in new speech: the microphone, recordings, and personal models."""
