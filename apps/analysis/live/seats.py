"""Sharing the live streams out, so that no one user or team can take them all."""

from django.conf import settings
from django.db.models.functions import Now

from apps.analysis.live.messages import Close, RefusedError
from apps.analysis.models import Recording, Seat
from apps.jobs.models import lease_horizon
from apps.teams.models import Membership

# A user may hold half of the seats that others leave, and a team three quarters.
_USER_SHARE, _TEAM_SHARE = 1 / 2, 3 / 4


def take(membership: Membership, resume: int | None) -> Seat:
    """A client often reconnects before the server has noticed that its old socket is dead."""
    Seat.objects.filter(seen__lt=lease_horizon()).delete()
    if resume:
        Seat.objects.filter(user=membership.user, recording=resume).delete()
    # Sitting down first, and counting afterwards, lets no two callers take the last seat.
    seat = Seat.objects.create(team=membership.team, user=membership.user, seen=Now())
    others = list(Seat.objects.exclude(pk=seat.pk).values_list("user", "team"))
    free = settings.MAX_STREAMS - len(others)
    of_user = sum(user == membership.user_id for user, _ in others)
    of_team = sum(team == membership.team_id for _, team in others)
    if of_user >= _USER_SHARE * (of_user + free) or of_team >= _TEAM_SHARE * (of_team + free):
        leave(seat)
        raise RefusedError(
            Close.BUSY, "The server is busy with other streams. Close one, or try again later."
        )
    return seat


def keep(seat: Seat, recording: Recording | None = None) -> None:
    """A seat that is not kept for the length of a lease is free again, as after a crash."""
    still_there = Recording.objects.filter(pk=recording.pk if recording else 0).values("pk")
    Seat.objects.filter(pk=seat.pk).update(seen=Now(), recording=still_there[:1])


def leave(seat: Seat) -> None:
    Seat.objects.filter(pk=seat.pk).delete()
