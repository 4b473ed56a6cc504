"""A team's own page: members, invitations and API tokens."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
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
    return redirect("team", request.team.pk)


@owners
def retention(request: TeamRequest) -> HttpResponse:
    Team.objects.filter(pk=request.team.pk).update(**cleaned(RetentionForm(request.POST)))
    return redirect("team", request.team.pk)


@owners
def invite(request: TeamRequest) -> HttpResponse:
    secret = services.invite(request.membership, cleaned(RoleForm(request.POST))["role"])
    return _show_once(
        request, invitation_link=request.build_absolute_uri(reverse("join", args=[secret]))
    )


@owners
def withdraw(request: TeamRequest, pk: int) -> HttpResponse:
    owned(request.team, Invitation, pk).delete()
    return redirect("team", request.team.pk)


@owners
def member(request: TeamRequest, pk: int) -> HttpResponse:
    membership = owned(request.team, Membership, pk)
    role = None if "remove" in request.POST else cleaned(RoleForm(request.POST))["role"]
    services.change_role(membership, role)
    return (
        redirect("start") if membership.user == request.user else redirect("team", request.team.pk)
    )


@anyone
def create_token(request: TeamRequest) -> HttpResponse:
    return _show_once(
        request, token=services.create_token(request.membership, request.POST.get("name", ""))
    )


@anyone
def revoke_token(request: TeamRequest, pk: int) -> HttpResponse:
    get_object_or_404(request.membership.token_set.all(), pk=pk).delete()
    return redirect("team", request.team.pk)
