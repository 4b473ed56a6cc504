"""Making teams and letting people in."""

import secrets
from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from apps.teams.models import Invitation, Membership, Role, Team, Token, User, hashed
from apps.ui.forms import clean_name
from webser.engine.errors import WebserError

INVITATION_DAYS = 7


def first_team() -> Team:
    return Team.objects.first() or Team.objects.get_or_create(name="My team")[0]


def first_account_secret() -> str | None:
    """The secret in the link that makes the first account. There is none once any account exists."""
    return (
        None
        if User.objects.exists()
        else salted_hmac("first account", "", algorithm="sha256").hexdigest()[:32]
    )


@transaction.atomic
def make_first_account(user: User) -> Team:
    """Save the installation's administrator, as the owner of all that commands have made so far."""
    team = Team.objects.select_for_update().get(pk=first_team().pk)
    if User.objects.exists():
        raise WebserError("The first account has just been made. Ask its owner for an invitation.")
    user.is_staff = user.is_superuser = True
    user.save()
    Membership.objects.bulk_create(
        Membership(team=t, user=user, role=Role.OWNER) for t in Team.objects.all()
    )
    return team


def free_name(name: str, team: Team | None = None) -> str:
    name = clean_name(name, "team")
    if Team.objects.filter(name=name).exclude(pk=team.pk if team else 0).exists():
        raise WebserError(f"There is already a team named “{name}”. Choose another name.")
    return name


@transaction.atomic
def create_team(*, name: str, owner: User) -> Team:
    team = Team.objects.create(name=free_name(name))
    Membership.objects.create(team=team, user=owner, role=Role.OWNER)
    return team


def rename_team(team: Team, name: str) -> None:
    team.name = free_name(name, team)
    team.save()


def invite(maker: Membership, role: int) -> str:
    """The secret of a new invitation. It cannot be shown again."""
    secret, expires = secrets.token_urlsafe(24), timezone.now() + timedelta(days=INVITATION_DAYS)
    Invitation.objects.create(
        team=maker.team, maker=maker, role=role, secret_hash=hashed(secret), expires=expires
    )
    return secret


def valid_invitations() -> QuerySet[Invitation]:
    by_an_owner = Q(maker__role=Role.OWNER, maker__user__is_active=True) | Q(maker=None)
    return Invitation.objects.filter(by_an_owner, expires__gt=timezone.now())


def open_invitation(secret: str) -> Invitation:
    invitation = valid_invitations().filter(secret_hash=hashed(secret)).first()
    if invitation is None:
        raise WebserError(
            "This invitation has been used, has expired or was withdrawn. Ask for a new one."
        )
    return invitation


def adds_nothing(invitation: Invitation, user: User) -> bool:
    """Whether they have its role already, or a higher one."""
    return invitation.team.membership_set.filter(user=user.pk, role__gte=invitation.role).exists()


@transaction.atomic
def accept(invitation: Invitation, user: User) -> None:
    """Let someone in, or raise their role. A link that would do neither stays for whom it was made."""
    user.save()
    if adds_nothing(invitation, user):
        return
    if not Invitation.objects.filter(pk=invitation.pk).delete()[0]:
        raise WebserError("This invitation has just been used. Ask for a new one.")
    Membership.objects.update_or_create(
        team=invitation.team, user=user, defaults={"role": invitation.role}
    )


@transaction.atomic
def change_role(membership: Membership, role: int | None) -> None:
    """Give a member another role or, with `None`, remove them."""
    owners = membership.team.membership_set.select_for_update().filter(role=Role.OWNER)
    if role != Role.OWNER and list(owners) == [membership]:
        raise WebserError("A team needs an owner. Make someone else an owner first.")
    if membership.is_owner and role != Role.OWNER:
        # Any invitation whose maker is not known may be theirs.
        membership.team.invitation_set.filter(maker=None).delete()
    if role is None:
        membership.delete()
    else:
        membership.role = role
        membership.save()


def create_token(membership: Membership, name: str) -> str:
    """The secret of a new API token. It cannot be shown again."""
    secret = f"wsr_{secrets.token_urlsafe(30)}"
    Token.objects.create(
        membership=membership, name=clean_name(name, "token"), secret_hash=hashed(secret)
    )
    return secret
