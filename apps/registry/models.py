"""Trained models. Each is one file, which its row describes."""

from pathlib import Path

from django.db import models

from apps.teams.models import TeamOwned, owns_files


class Model(TeamOwned):
    name = models.CharField(max_length=100)
    recipe = models.CharField(max_length=50)
    manifest = models.JSONField()
    is_default = models.BooleanField(default=False)
    is_starter = models.BooleanField(default=False)
    shipped_checksum = models.CharField(
        max_length=8, blank=True, help_text="Of the shipped file that it is a copy of, if known."
    )

    class Meta:
        ordering = ("-is_default", "-pk")
        constraints = (
            models.UniqueConstraint(fields=["team", "name"], name="model_name_in_team"),
            models.UniqueConstraint(
                fields=["team"], condition=models.Q(is_default=True), name="one_default_model"
            ),
        )

    def __str__(self) -> str:
        return self.name

    @property
    def path(self) -> Path:
        return self.folder / "model.webser"

    @property
    def trained_on(self) -> str:
        return " + ".join(
            source["name"] for source in self.manifest["sources"] if not source.get("plain")
        )


owns_files(Model)
