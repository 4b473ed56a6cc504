import shutil

import pytest
from django.test import Client

from apps.corpora.services import start_import
from apps.experiments.services import start_run
from apps.experiments.spec import RunSpec
from apps.teams.models import Membership, Role, Team, User
from apps.teams.services import create_token
from tests.apps.helpers import finish


@pytest.fixture(autouse=True)
def _fresh_database_and_files(transactional_db, settings):
    yield
    shutil.rmtree(settings.HOME / "teams", ignore_errors=True)


@pytest.fixture
def team():
    return Team.objects.create(name="Lab")


@pytest.fixture
def person():
    """A signed-in browser for a new user with a role in a team. It also carries their API token."""

    def make(team, role):
        user = User.objects.create_user(f"user{User.objects.count()}", password="correct horse")
        client = Client()
        client.force_login(user)
        client.membership = Membership.objects.create(team=team, user=user, role=role)
        client.token = create_token(client.membership, "test")
        client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {client.token}"
        return client

    return make


@pytest.fixture
def owner(team, person):
    return person(team, Role.OWNER)


@pytest.fixture
def corpus(team, toy_folder):
    finish(start_import(team, toy_folder, name="toy"))
    return team.corpus_set.get(name="toy")


@pytest.fixture
def train(team, corpus):
    def run(recipe="tree", **options):
        made = start_run(team, RunSpec(recipe=recipe, **{"corpora": ["toy"], "folds": 2} | options))
        finish(made.job)
        made.refresh_from_db()
        return made

    return run
