import uuid

import psycopg
import pytest
from django.conf import settings

from tests import needs
from tests.installation import Installation


@pytest.fixture
def install(tmp_path):
    """Makes installations, which share the encoders that other tests have built."""
    made = []

    def make(**environment):
        made.append(
            Installation(
                tmp_path / f"home{len(made)}", encoders=settings.HOME / "pretrained", **environment
            )
        )
        return made[-1]

    yield make
    for site in made:
        site.__exit__()


@pytest.fixture
def postgres_url():
    """The address of a new, empty database."""
    url, name = needs.server_url("postgres"), f"webser_{uuid.uuid4().hex}"
    with psycopg.connect(url, autocommit=True) as postgres:
        postgres.execute(f"CREATE DATABASE {name}")
        yield f"{url.rpartition('/')[0]}/{name}"
        postgres.execute(f"DROP DATABASE {name} WITH (FORCE)")
