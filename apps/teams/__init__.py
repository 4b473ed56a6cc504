"""Users, teams, and the one helper that decides who may see what."""
