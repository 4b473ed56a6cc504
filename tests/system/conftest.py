import pytest
from django.conf import settings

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
