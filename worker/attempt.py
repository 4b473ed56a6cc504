"""The process in which one attempt of one job runs: `python -m worker.attempt JOB ATTEMPT`."""

import os
import sys

import django

from worker.lifeline import end_with_parent

if __name__ == "__main__":
    end_with_parent()
    # Pages and live streams come first when cores are short.
    os.nice(10)
    django.setup()

    from worker.handlers import handle

    handle(*map(int, sys.argv[1:]))
    # TensorFlow takes seconds to take itself apart, and everything is already stored.
    os._exit(0)
