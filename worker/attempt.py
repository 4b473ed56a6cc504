"""The process in which one attempt of one job runs: `python -m worker.attempt KIND`.

It loads what that kind of job needs, then reads the job's id and the attempt's number from stdin.
"""

import os
import sys

from webser.starting import loading
from worker.lifeline import end_with_parent

if __name__ == "__main__":
    messages = end_with_parent()
    # Pages and live streams come first when cores are short.
    os.nice(10)
    try:
        with loading():
            import django

            django.setup()

            from django.urls import reverse

            from worker.handlers import handle, handler

            handler(sys.argv[1])
            # Results are stored with their pages' addresses, the first of which loads every view.
            reverse("start")
    finally:
        # If the settings are at fault, the parent meets that too, says so and never sends a job.
        job_id, attempt = map(int, messages.get().split())
    handle(job_id, attempt)
    # TensorFlow takes seconds to take itself apart, and everything is already stored.
    os._exit(0)
