"""Sign-in that slows down guessing, for the dashboard and the admin alike."""

from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.core.cache import cache
from django.http import HttpRequest

from apps.teams.models import hashed

WAIT_MINUTES = 5
# Per name and address, so that a stranger cannot lock anyone out, and more loosely per address.
_ALLOWED_FAILURES = (5, 50)


def _keys(request: HttpRequest, username: str) -> tuple[str, str]:
    address = request.META.get("REMOTE_ADDR", "")
    return f"sign-in/{hashed(f'{address}/{username}')}", f"sign-in/{address}"


def is_throttled(request: HttpRequest, username: str) -> bool:
    limits = zip(_keys(request, username), _ALLOWED_FAILURES, strict=True)
    return any(cache.get(key, 0) >= allowed for key, allowed in limits)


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
        if is_throttled(request, username or ""):
            return None
        keys = _keys(request, username or "")
        # Counted before the slow password check, so that parallel guesses cannot slip past.
        for key in keys:
            cache.add(key, 0, WAIT_MINUTES * 60)
            cache.incr(key)
        if user := super().authenticate(request, username, password, **rest):
            cache.delete(keys[0])
            cache.set(keys[1], cache.get(keys[1], 1) - 1, WAIT_MINUTES * 60)
        return user
