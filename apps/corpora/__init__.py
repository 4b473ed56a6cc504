"""A team's labelled speech."""
