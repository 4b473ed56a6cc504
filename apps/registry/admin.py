from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from apps.registry import services
from apps.registry.models import Model
from apps.teams.admin import MadeElsewhere


@admin.register(Model)
class Models(MadeElsewhere):
    list_display = ("name", "team", "recipe", "is_default", "created")
    list_filter = ("team", "recipe")
    search_fields = ("name",)
    readonly_fields = ("team", "recipe", "manifest", "is_default", "is_starter", "shipped_checksum")
    actions = ("make_default",)

    @admin.action(description="Make its team's default", permissions=["change"])
    def make_default(self, request: HttpRequest, models: QuerySet[Model]) -> None:
        for model in list(models):
            services.make_default(model)
