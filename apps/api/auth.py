"""API tokens. A token acts as the member who made it, within that one team."""

from typing import Any, cast

from django.http import Http404, HttpRequest
from ninja.security import HttpBearer

from apps.teams.access import TeamRequest, admit
from apps.teams.models import Role


class Token(HttpBearer):
    def __init__(self, role: Role) -> None:
        super().__init__()
        self.role = role

    def authenticate(self, request: HttpRequest, token: str) -> Any:
        admitted = cast(TeamRequest, request)
        try:
            admitted.membership = admit(self.role, token=token)
        except Http404:
            return None
        admitted.team = admitted.membership.team
        return admitted.membership


viewer, member, owner = Token(Role.VIEWER), Token(Role.MEMBER), Token(Role.OWNER)
