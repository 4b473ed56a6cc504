"""Backups, which restore into SQLite or PostgreSQL alike, and into any later webser."""
