from django.contrib.auth import views as auth
from django.urls import path
from django.views.generic import TemplateView

from apps.teams import account_views, views

account_patterns = [
    path("", account_views.start, name="start"),
    path("teams/", account_views.teams, name="teams"),
    path("welcome/<secret>/", account_views.first_account, name="first-account"),
    path("join/<secret>/", account_views.join, name="join"),
    path("sign-in/", account_views.SignIn.as_view(), name="sign-in"),
    path("sign-out/", auth.LogoutView.as_view(), name="sign-out"),
    path("email/", account_views.email, name="change-email"),
    path("password/", account_views.ChangePassword.as_view(), name="change-password"),
    path("password/reset/", account_views.reset_password, name="reset-password"),
    path(
        "password/reset/sent/",
        TemplateView.as_view(template_name="teams/reset_sent.html"),
        name="password_reset_done",
    ),
    path(
        "password/reset/<uidb64>/<token>/",
        account_views.ConfirmReset.as_view(),
        name="password_reset_confirm",
    ),
]

urlpatterns = [
    path("team/", views.team, name="team"),
    path("team/rename/", views.rename, name="team-rename"),
    path("team/retention/", views.retention, name="team-retention"),
    path("team/invitations/", views.invite, name="invite"),
    path("team/invitations/<int:pk>/withdraw/", views.withdraw, name="invitation-withdraw"),
    path("team/members/<int:pk>/", views.member, name="member"),
    path("team/leave/", views.leave, name="team-leave"),
    path("team/tokens/", views.create_token, name="token-create"),
    path("team/tokens/<int:pk>/revoke/", views.revoke_token, name="token-revoke"),
]
