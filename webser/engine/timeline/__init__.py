"""Emotions over time, from the microphone or from a file of any length."""
