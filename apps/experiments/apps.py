from importlib import import_module

from django.apps import AppConfig


class Experiments(AppConfig):
    name = "apps.experiments"

    def ready(self) -> None:
        import_module(f"{self.name}.upkeep")
