"""A run's design, with the team's corpora that it is for. The form, the API and the command build one."""

from collections.abc import Mapping, Sequence
from typing import Annotated

from pydantic import Field

from apps.corpora.models import Corpus
from apps.corpora.services import engine_clips
from apps.experiments.models import Run
from apps.teams.access import named
from apps.teams.models import Team
from webser.engine.experiments.design import Design
from webser.engine.experiments.study import Study
from webser.engine.recipes import get_recipe
from webser.engine.records import Text

ROLES = ("corpora", "test_corpora", "plain_corpora")
"""The fields that list corpora."""


class RunSpec(Design):
    corpora: Annotated[list[Text], Field(min_length=1)]
    name: str = Field(default="", description="Of the model. By default, the recipe's.")
    test_corpora: list[Text] = Field(
        default=[], description="Further corpora to test the final model on."
    )
    plain_corpora: list[Text] = Field(
        default=[],
        description="Everyday speech, from which a Whisper recipe learns what to ignore.",
    )
    needs_gpu: bool = False

    def named_corpora(self, team: Team) -> dict[str, list[Corpus]]:
        """For each of `ROLES`."""
        return {
            role: list(dict.fromkeys(named(team, Corpus, name) for name in getattr(self, role)))
            for role in ROLES
        }

    def study(self, corpora: Mapping[str, Sequence[Corpus]]) -> Study:
        """With the clips as they stand now."""
        return Study(
            self,
            engine_clips(corpora["corpora"]),
            plain=engine_clips(corpora["plain_corpora"]) if corpora["plain_corpora"] else None,
            others={corpus.name: engine_clips([corpus]) for corpus in corpora["test_corpora"]},
        )


def corpora_of(run: Run) -> dict[str, list[Corpus]]:
    """Those that are left, found by id: a name may since have gone to another corpus."""
    left = Corpus.objects.filter(team=run.team_id).in_bulk()
    return {role: [left[pk] for pk in run.corpus_ids[role] if pk in left] for role in ROLES}


def deleted_corpora(run: Run) -> dict[str, list[str]]:
    left = set(Corpus.objects.filter(team=run.team_id).values_list("pk", flat=True))
    pairs = {r: zip(run.corpus_ids[r], run.spec.get(r, []), strict=True) for r in ROLES}
    return {role: [name for pk, name in pairs[role] if pk not in left] for role in ROLES}


def spec_of(run: Run) -> RunSpec:
    """Without the corpora that have been deleted, and with the default of any newer setting."""
    names = {role: [corpus.name for corpus in left] for role, left in corpora_of(run).items()}
    settings = {**get_recipe(run.recipe).defaults, **run.spec["settings"]}
    return RunSpec.checked(**run.spec | names | {"settings": settings})
