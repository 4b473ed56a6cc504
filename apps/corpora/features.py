"""Each team's cache of features. It lies in the team's folder, so it goes when the team does."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings

from apps.corpora.models import Clip
from apps.teams.models import Team, team_folder
from webser.engine.data import cache


def _folder(team_id: int) -> Path:
    return team_folder(team_id) / "features"


def _digests(team: Team) -> set[str]:
    return set(Clip.objects.filter(corpus__team=team).values_list("digest", flat=True))


@contextmanager
def caching_for(team: Team) -> Iterator[None]:
    """Use the team's cache. A clip that is deleted meanwhile may yet be stored, and is then removed."""
    before = _digests(team)
    try:
        with cache.kept_in(_folder(team.pk)):
            yield
    finally:
        if deleted := before - _digests(team):
            forget(team.pk, deleted)


def forget(team_id: int, digests: Collection[str]) -> None:
    """The engine's own folder is cleared too, as release 0.1 kept every team's features there."""
    cache.forget(digests, [_folder(team_id), cache.root()])


def prune() -> None:
    teams = Team.objects.values_list("pk", flat=True)
    cache.prune(settings.MAX_CACHE_BYTES, [*map(_folder, teams), cache.root()])
