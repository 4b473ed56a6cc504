"""Sign-in that slows down guessing, for the dashboard and the admin alike."""

from datetime import timedelta
from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.db.models.functions import Now
from django.http import HttpRequest

from apps.teams.models import SignInAttempt, hashed

WAIT_MINUTES = 5
_WAIT = timedelta(minutes=WAIT_MINUTES)
# Per name and address, so that a stranger cannot lock anyone out, and more loosely per address.
_FAILURES_PER_NAME, _FAILURES_PER_ADDRESS = 5, 50


def _caller(request: HttpRequest, username: str) -> dict[str, str]:
    return {"address": hashed(request.META.get("REMOTE_ADDR", "")), "username": hashed(username)}


def is_throttled(request: HttpRequest, username: str, *, besides: int = 0) -> bool:
    """`besides` is the id of an attempt that is not to be counted."""
    caller = _caller(request, username)
    recent = SignInAttempt.objects.filter(address=caller["address"], made__gt=Now() - _WAIT)
    names = list(recent.exclude(pk=besides).values_list("username", flat=True))
    return (
        names.count(caller["username"]) >= _FAILURES_PER_NAME or len(names) >= _FAILURES_PER_ADDRESS
    )


class ThrottledBackend(ModelBackend):
    def authenticate(
        self,
        request: HttpRequest | None,
        username: str | None = None,
        password: str | None = None,
        **rest: Any,
    ) -> Any:
        if request is None:
            return super().authenticate(request, username, password, **rest)
        caller = _caller(request, username or "")
        SignInAttempt.objects.filter(made__lt=Now() - _WAIT).delete()
        # Counted before the slow password check, so that parallel guesses cannot slip past.
        attempt = SignInAttempt.objects.create(**caller, made=Now())
        if is_throttled(request, username or "", besides=attempt.pk):
            attempt.delete()
            return None
        if user := super().authenticate(request, username, password, **rest):
            SignInAttempt.objects.filter(**caller).delete()
        return user
