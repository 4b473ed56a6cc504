"""Celery workers, and the subprocess in which each job runs."""
