"""Storing many rows without holding them all."""

from collections.abc import Iterator
from itertools import islice

from django.db.models import Model


def create_in_batches(rows: Iterator[Model]) -> None:
    while batch := list(islice(rows, 2_000)):
        type(batch[0])._default_manager.bulk_create(batch)
