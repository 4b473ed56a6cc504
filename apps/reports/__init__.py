"""The home page, and reports to share."""
