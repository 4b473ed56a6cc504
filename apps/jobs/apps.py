from typing import Any

from django.apps import AppConfig, apps
from django.db import transaction
from django.db.models.signals import post_delete

from webser.wal import empty_log


def _after_deletion(**_: Any) -> None:
    transaction.on_commit(empty_log)


class Jobs(AppConfig):
    name = "apps.jobs"

    def ready(self) -> None:
        from apps.teams.models import Team, TeamOwned

        for model in apps.get_models():
            if issubclass(model, Team | TeamOwned):
                post_delete.connect(_after_deletion, model)
