"""A team's own page: members, invitations and API tokens."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse

from apps.teams import services
from apps.teams.access import TeamRequest, owned, team_view, viewer_get
from apps.teams.forms import RetentionForm, RoleForm
from apps.teams.models import Invitation, Membership, Role, Team
from apps.ui.forms import cleaned

owners = team_view(post=Role.OWNER)
anyone = team_view(post=Role.VIEWER)


def _show_once(request: TeamRequest, **secrets: str) -> HttpResponse:
    """Hand new secrets to the team's page, which a reload then cannot make again."""
    request.session[f"secrets of {request.team.pk}"] = secrets
    return redirect("team", request.team.pk)


def _done(request: TeamRequest, message: str) -> HttpResponse:
    messages.success(request, message)
    return redirect("team", request.team.pk)


@viewer_get
def team(request: TeamRequest) -> HttpResponse:
    secrets = request.session.pop(f"secrets of {request.team.pk}", {})
    context = {
        "members": request.team.membership_set.select_related("user").order_by(
            "-role", "user__username"
        ),
        "invitations": services.valid_invitations().filter(team=request.team),
        "tokens": request.membership.token_set.all(),
        "roles": Role.choices,
        "invitation_days": services.INVITATION_DAYS,
    }
    response = render(request, "teams/team.html", context | secrets)
    response["Cache-Control"] = "no-store"
    return response


@owners
def rename(request: TeamRequest) -> HttpResponse:
    services.rename_team(request.team, request.POST.get("name", ""))
    return _done(request, f"The team is now {request.team}.")


@owners
def retention(request: TeamRequest) -> HttpResponse:
    days = cleaned(RetentionForm(request.POST))["recording_days"]
    Team.objects.filter(pk=request.team.pk).update(recording_days=days)
    kept = f"for {days:,} day{pluralize(days)}" if days else "until they are deleted"
    return _done(request, f"Recordings are kept {kept}.")


@owners
def invite(request: TeamRequest) -> HttpResponse:
    secret = services.invite(request.membership, cleaned(RoleForm(request.POST))["role"])
    return _show_once(
        request, invitation_link=request.build_absolute_uri(reverse("join", args=[secret]))
    )


@owners
def withdraw(request: TeamRequest, pk: int) -> HttpResponse:
    owned(request.team, Invitation, pk).delete()
    return _done(request, "The invitation is withdrawn.")


@owners
def member(request: TeamRequest, pk: int) -> HttpResponse:
    membership = owned(request.team, Membership, pk)
    if "remove" in request.POST:
        return _remove(request, membership)
    role = Role(cleaned(RoleForm(request.POST))["role"])
    services.change_role(membership, role)
    return _done(request, f"{membership.user} is now {role.with_article}.")


@anyone
def leave(request: TeamRequest) -> HttpResponse:
    return _remove(request, request.membership)


def _remove(request: TeamRequest, membership: Membership) -> HttpResponse:
    services.change_role(membership, None)
    if membership.user != request.user:
        return _done(request, f"{membership.user} is removed from the team.")
    messages.success(request, f"You have left {request.team}.")
    return redirect("teams")


@anyone
def create_token(request: TeamRequest) -> HttpResponse:
    return _show_once(
        request, token=services.create_token(request.membership, request.POST.get("name", ""))
    )


@anyone
def revoke_token(request: TeamRequest, pk: int) -> HttpResponse:
    get_object_or_404(request.membership.token_set.all(), pk=pk).delete()
    return _done(request, "The token is revoked.")
