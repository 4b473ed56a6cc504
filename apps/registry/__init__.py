"""A team's trained models."""
