"""Self-hosted speech emotion recognition."""
