from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from apps.registry import names, services
from apps.registry.models import Model
from apps.teams.admin import MadeElsewhere
from apps.ui.forms import refusal_as_invalid


class NameForm(forms.ModelForm):  # type: ignore[type-arg]
    def clean_name(self) -> str:
        with refusal_as_invalid():
            return names.new_name(self.instance, self.cleaned_data["name"])


@admin.register(Model)
class Models(MadeElsewhere):
    list_display = ("name", "team", "recipe", "is_default", "created")
    list_filter = ("team", "recipe")
    search_fields = ("name",)
    readonly_fields = ("team", "recipe", "manifest", "is_default", "is_starter", "shipped_checksum")
    actions = ("make_default",)
    form = NameForm

    def save_model(self, request: HttpRequest, model: Model, form: Any, change: bool) -> None:
        names.rename(Model.objects.get(pk=model.pk), model.name)

    def delete_model(self, request: HttpRequest, model: Model) -> None:
        self.message_user(request, services.delete(model))

    def delete_queryset(self, request: HttpRequest, models: QuerySet[Model]) -> None:
        # The default goes last, so that what then serves is not deleted in its turn.
        for model in list(models.order_by("is_default")):
            self.delete_model(request, model)

    @admin.action(description="Make its team's default", permissions=["change"])
    def make_default(self, request: HttpRequest, models: QuerySet[Model]) -> None:
        for model in list(models):
            services.make_default(model)
            self.message_user(request, f"The default of {model.team} is now {model}.")
