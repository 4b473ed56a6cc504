from django import forms
from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import Group
from django.http import HttpRequest

from apps.teams import services
from apps.teams.models import Membership, Team, User
from apps.ui.forms import refusal_as_invalid


class MadeElsewhere(admin.ModelAdmin):  # type: ignore[type-arg]
    """For rows that come with files or jobs, and so can only be made by their services."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False


class Memberships(admin.TabularInline):  # type: ignore[type-arg]
    model = Membership
    extra = 0


@admin.register(User)
class Users(UserAdmin):  # type: ignore[type-arg]
    inlines = (Memberships,)


class TeamForm(forms.ModelForm):  # type: ignore[type-arg]
    def clean_name(self) -> str:
        with refusal_as_invalid():
            return services.free_name(self.cleaned_data["name"], self.instance)


@admin.register(Team)
class Teams(admin.ModelAdmin):  # type: ignore[type-arg]
    list_display = ("name", "created")
    search_fields = ("name",)
    form = TeamForm
    inlines = (Memberships,)


admin.site.unregister(Group)
