"""The routes, by topic. Each checks its input and calls the service that the pages call."""
