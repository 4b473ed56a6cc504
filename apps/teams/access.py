"""The one gate that every page, file, API route and socket goes through."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any, cast

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_http_methods

from apps.teams import repeats
from apps.teams.models import Membership, Role, Team, User, hashed
from webser.engine.errors import WebserError
from webser.engine.text import tidy

View = Callable[..., HttpResponseBase]
LAST_TEAM = "team"
"""The cookie by which the start page knows where to lead."""


class TeamRequest(HttpRequest):
    """A request that has passed the gate."""

    user: User
    membership: Membership
    team: Team


def admit(
    role: Role, *, user_id: int | None = None, team_id: int | None = None, token: str | None = None
) -> Membership:
    """The caller's membership, found by user and team or by API token.

    An outsider gets a 404, and so learns nothing of what exists. Too low a role gets a 403.
    """
    members = Membership.objects.select_related("team", "user").filter(user__is_active=True)
    if token is None:
        membership = members.filter(user=user_id or 0, team=team_id or 0).first()
    else:
        membership = members.filter(token__secret_hash=hashed(token)).first()
    if membership is None:
        raise Http404
    require(membership, role)
    return membership


def require(membership: Membership, role: Role) -> None:
    if membership.role < role:
        raise PermissionDenied(
            f"This needs the {role.label.lower()} role. Ask one of the team's owners."
        )


def team_view(**roles: Role) -> Callable[[View], View]:
    """Guard a view. Each keyword is an HTTP method that it takes, with the least role for it.

    A form that is sent twice reaches the view once.
    """

    def guard(view: View) -> View:
        @login_required
        @require_http_methods([method.upper() for method in roles])
        @wraps(view)
        def guarded(plain: HttpRequest, team_id: int, **arguments: Any) -> HttpResponseBase:
            request = cast(TeamRequest, plain)
            role = roles[str(request.method).lower()]
            request.membership = admit(role, user_id=request.user.pk, team_id=team_id)
            request.team = request.membership.team
            answer = partial(view, request, **arguments)
            response = repeats.once_per_form(request, request.user.pk, answer)
            if request.COOKIES.get(LAST_TEAM) != str(team_id):
                secure = settings.SESSION_COOKIE_SECURE
                response.set_cookie(
                    LAST_TEAM, str(team_id), secure=secure, httponly=True, samesite="Lax"
                )
            return response

        return guarded

    return guard


def signed_in_once(view: View) -> View:
    """For pages outside any team: a signed-in user's form that is sent twice reaches the view once."""

    @wraps(view)
    def guarded(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        answer, user_id = partial(view, request, **arguments), request.user.pk
        return repeats.once_per_form(request, user_id, answer) if user_id else answer()

    return guarded


def once_per_call(view: View) -> View:
    """For the API: a JSON call that is sent twice reaches the view once."""

    @wraps(view)
    def guarded(request: HttpRequest, *arguments: Any, **named: Any) -> HttpResponseBase:
        answer = partial(view, request, *arguments, **named)
        if request.method != "POST" or request.content_type == "multipart/form-data":
            return answer()
        # Two uploads of one size are announced in the same words.
        is_upload = request.resolver_match and request.resolver_match.url_name == "begin_upload"
        if is_upload and repeats.KEY_HEADER not in request.headers:
            return answer()
        try:
            token = request.headers.get("Authorization", "").partition(" ")[2]
            caller = admit(Role.VIEWER, token=token)
        except Http404:
            return answer()
        return repeats.once(request, caller.user_id, answer, repeats.CALL)

    return guarded


# The usual guards, each named by the least role and the methods that it lets in.
viewer_get = team_view(get=Role.VIEWER)
member_post = team_view(post=Role.MEMBER)
member_get_or_post = team_view(get=Role.MEMBER, post=Role.MEMBER)


def owned[Row: Model](team: Team, rows: type[Row] | QuerySet[Row], pk: Any) -> Row:
    """One of the team's rows, or a 404."""
    return get_object_or_404(rows, team=team, pk=pk)


def named[Row: Model](team: Team, model: type[Row], name: str) -> Row:
    """One of the team's rows by the name that a user typed, or a message that lists the others."""
    rows = model._default_manager.filter(team=team)
    if row := rows.filter(name=tidy(name)).first():
        return row
    # The admin of release 0.1 stored names as they were typed.
    for row in rows:
        if tidy(str(row)) == tidy(name):
            return row
    others = ", ".join(rows.values_list("name", flat=True)[:20]) or "none yet"
    raise WebserError(f"There is no {model._meta.verbose_name} “{name}”. This team has: {others}.")
