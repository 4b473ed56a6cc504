"""Pages that come before any team: accounts, invitations and new teams."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import (
    LoginView,
    PasswordChangeView,
    PasswordResetConfirmView,
    PasswordResetView,
)
from django.contrib.messages.views import SuccessMessageMixin
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.utils.crypto import constant_time_compare

from apps.teams import services
from apps.teams.access import LAST_TEAM, TeamRequest, signed_in_once
from apps.teams.forms import AccountForm, EmailForm, SignInForm
from apps.teams.models import Role, Team, User
from apps.ui.forms import errors_on, numbers, posted


class SignIn(LoginView):
    template_name = "teams/sign_in.html"
    form_class = SignInForm

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(**context, no_accounts=not User.objects.exists())


def reset_password(request: HttpRequest) -> HttpResponseBase:
    if not settings.SENDS_MAIL:
        return render(request, "teams/reset_by_command.html")
    context = {"heading": "Reset your password", "action": "Send a link"}
    return PasswordResetView.as_view(
        template_name="teams/account_form.html", extra_context=context
    )(request)


class _NewPassword(SuccessMessageMixin):  # type: ignore[type-arg]
    template_name = "teams/account_form.html"
    success_url = reverse_lazy("start")
    success_message = "Your password is changed."
    extra_context = {"heading": "Choose a new password", "action": "Save password"}  # noqa: RUF012


class ChangePassword(_NewPassword, PasswordChangeView):  # type: ignore[misc]
    pass


class ConfirmReset(_NewPassword, PasswordResetConfirmView):  # type: ignore[misc]
    pass


@login_required
def email(request: TeamRequest) -> HttpResponse:
    form = EmailForm(posted(request), instance=User.objects.get(pk=request.user.pk))
    if form.is_valid():
        user = form.save()
        messages.success(request, f"Your email address is {user.email or 'removed'}.")
        return redirect("teams")
    context = {"form": form, "heading": "Your email address", "action": "Save address"}
    return render(request, "teams/account_form.html", context)


@login_required
def start(request: TeamRequest) -> HttpResponse:
    """To the team that they were last in."""
    teams = Team.objects.filter(membership__user=request.user)
    last = teams.filter(pk__in=numbers([request.COOKIES.get(LAST_TEAM, "")]))
    return redirect(last.first() or teams.first() or "teams")


@login_required
@signed_in_once
def teams(request: TeamRequest) -> HttpResponse:
    if request.method == "POST":
        return redirect(services.create_team(name=request.POST.get("name", ""), owner=request.user))
    memberships = request.user.membership_set.select_related("team").order_by("team__name")
    return render(request, "teams/teams.html", {"memberships": memberships})


def _sign_up(
    request: HttpRequest, save: Callable[[User], Team], context: dict[str, Any]
) -> HttpResponse:
    form = AccountForm(posted(request))
    if form.is_valid():
        with errors_on(form):
            user = form.save(commit=False)
            team = save(user)
            login(request, user)
            return redirect(team)
    return render(
        request, "teams/account_form.html", {"form": form, "action": "Create account", **context}
    )


def first_account(request: HttpRequest, secret: str) -> HttpResponse:
    expected = services.first_account_secret()
    if expected is None:
        return redirect("start")
    if not constant_time_compare(secret, expected):
        raise Http404
    lead = "This account will own the first team and administer the installation."
    return _sign_up(
        request, services.make_first_account, {"heading": "Welcome to webser", "lead": lead}
    )


@signed_in_once
def join(request: HttpRequest, secret: str) -> HttpResponse:
    invitation = services.open_invitation(secret)
    team, role = invitation.team, Role(invitation.role).with_article

    def accept(user: User) -> Team:
        services.accept(invitation, user)
        messages.success(request, f"You are now {role} of {team}.")
        return team

    context = {"heading": f"Join {team}", "lead": f"You are invited as {role}."}
    if not request.user.is_authenticated:
        return _sign_up(request, accept, {**context, "offer_sign_in": True})
    if services.adds_nothing(invitation, request.user):
        messages.info(request, f"You are in {team} already. The link still works for someone else.")
        return redirect(team)
    if request.method == "POST":
        return redirect(accept(request.user))
    return render(request, "teams/account_form.html", {**context, "action": "Join"})
