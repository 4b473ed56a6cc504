"""Which names a new model may have."""

from itertools import chain, count

from apps.teams.models import Team

STARTER = "starter"


def free_name(wanted: str, taken: set[str]) -> str:
    """`wanted`, or else that with the first free number after it."""
    return next(
        name
        for name in chain([wanted], (f"{wanted[:90]}-{n}" for n in count(2)))
        if name not in taken
    )


def taken_names(team: Team) -> set[str]:
    return {STARTER, *team.model_set.values_list("name", flat=True)}
