"""Pages that come before any team: the first account, invitations and new teams."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import LoginView, PasswordResetView
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.crypto import constant_time_compare

from apps.teams import services
from apps.teams.access import TeamRequest
from apps.teams.forms import AccountForm, SignInForm
from apps.teams.models import Team, User
from apps.teams.repeats import once_per_form
from apps.ui.forms import errors_on, posted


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


@login_required
def start(request: TeamRequest) -> HttpResponse:
    team = Team.objects.filter(membership__user=request.user).first()
    return redirect(team or "teams")


@login_required
def teams(request: TeamRequest) -> HttpResponseBase:
    if request.method == "POST":
        name, user = request.POST.get("name", ""), request.user
        return once_per_form(
            request, user.pk, lambda: redirect(services.create_team(name=name, owner=user))
        )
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


def join(request: HttpRequest, secret: str) -> HttpResponse:
    invitation = services.open_invitation(secret)

    def accept(user: User) -> Team:
        services.accept(invitation, user)
        return invitation.team

    context = {
        "heading": f"Join {invitation.team}",
        "lead": f"You are invited as a {invitation.get_role_display().lower()}.",
    }
    if not request.user.is_authenticated:
        return _sign_up(request, accept, {**context, "offer_sign_in": True})
    if request.method == "POST":
        return redirect(accept(request.user))
    return render(request, "teams/account_form.html", {**context, "action": "Join"})
