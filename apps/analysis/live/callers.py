"""Who is at the other end of a live socket. It is asked again for as long as the stream lasts."""

from importlib import import_module
from typing import Any

from django.conf import settings
from django.contrib.auth import get_user
from django.http import Http404, HttpRequest

from apps.analysis.live.messages import Close, RefusedError, Start
from apps.teams.access import admit
from apps.teams.models import Membership, Role


class Caller:
    """A browser, with its cookie and a team in the address, or else a program with a token."""

    def __init__(self, scope: dict[str, Any]) -> None:
        self._scope = scope
        self._headers = {name.decode(): value.decode("latin-1") for name, value in scope["headers"]}
        self._team_id = scope["url_route"]["kwargs"].get("team_id")

    @property
    def may_connect(self) -> bool:
        """Any site can open a socket that carries the user's cookie, and Daphne lets it."""
        origin = self._headers.get("origin", "")
        # A proxy may put its own idea of the host in place of the browser's.
        is_ours = (
            origin.partition("://")[2] == self._headers.get("host")
            or origin in settings.CSRF_TRUSTED_ORIGINS
        )
        return self._team_id is None or (is_ours and self._scope["user"].is_authenticated)

    def membership(self, start: Start) -> Membership:
        try:
            if self._team_id is None:
                bearer = self._headers.get("authorization", "").removeprefix("Bearer ")
                return admit(Role.VIEWER, token=start.token or bearer)
            return admit(Role.VIEWER, user_id=self._signed_in(), team_id=self._team_id)
        except Http404:
            raise RefusedError(
                Close.FORBIDDEN, "You are signed out, or have no access to the team."
            ) from None

    def _signed_in(self) -> int | None:
        """From the session as it is now: a sign-out or a new password has ended it."""
        request, sessions = HttpRequest(), import_module(settings.SESSION_ENGINE)
        request.session = sessions.SessionStore(self._scope["session"].session_key)
        return get_user(request).pk
