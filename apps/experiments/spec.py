"""What a run is asked to do. The form, the API and the command all build one of these."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from apps.corpora.models import Corpus
from apps.corpora.services import engine_clips
from apps.teams.access import named
from apps.teams.models import Team
from webser.engine.data.clips import Clip
from webser.engine.data.fold_file import FoldFile
from webser.engine.data.plain_speech import choose_plain
from webser.engine.data.protocols import DEFAULT_FOLDS, Partition, keep_emotions, partition
from webser.engine.errors import ExperimentError
from webser.engine.recipes import DEFAULT_RECIPE, get_recipe
from webser.engine.records import Text


def _corpora(team: Team, names: Sequence[str]) -> list[Corpus]:
    return list(dict.fromkeys(named(team, Corpus, name) for name in names))


class RunSpec(BaseModel):
    model_config = ConfigDict(extra="forbid")

    recipe: str = DEFAULT_RECIPE
    corpora: Annotated[list[Text], Field(min_length=1)]
    name: str = Field(default="", description="Of the model. By default, the recipe's.")
    protocol: Literal["speakers", "random", "corpus"] = "speakers"
    folds: int = Field(
        default=DEFAULT_FOLDS, ge=0, le=1_000, description="0 leaves one speaker out at a time."
    )
    fold_file: FoldFile | None = None
    test_corpora: list[Text] = Field(
        default=[], description="Further corpora to test the final model on."
    )
    plain_corpora: list[Text] = Field(
        default=[],
        description="Everyday speech, from which a Whisper recipe learns what to ignore.",
    )
    emotions: list[Text] = Field(default=[], description="The classes to keep. By default, all.")
    settings: dict[str, bool | int | float | str] = {}
    cpu_preset: bool = False
    seed: int = Field(default=0, ge=0, lt=2**31)
    stress: bool = Field(default=False, description="Also score the folds on degraded sound.")
    keep_model: bool = Field(default=True, description="Refit on all clips, for serving.")
    needs_gpu: bool = False

    @classmethod
    def checked(cls, **values: Any) -> "RunSpec":
        try:
            return cls(**values)
        except ValidationError as error:
            problem = error.errors()[0]
            raise ExperimentError(f"{problem['loc'][0]}: {problem['msg']}.") from error

    def training_corpora(self, team: Team) -> list[Corpus]:
        return _corpora(team, self.corpora)

    def testing_corpora(self, team: Team) -> list[Corpus]:
        return _corpora(team, self.test_corpora)

    def plain_speech_corpora(self, team: Team) -> list[Corpus]:
        return _corpora(team, self.plain_corpora)

    def plain_speech(self, team: Team, labelled: Sequence[Clip]) -> list[Clip]:
        """The clips of plain speech to learn from beside the labelled ones, if any were asked for."""
        if not self.plain_corpora:
            return []
        if not get_recipe(self.recipe).linear_head:
            raise ExperimentError(
                "Only the Whisper recipes learn from plain speech. Choose one of those."
            )
        return choose_plain(engine_clips(self.plain_speech_corpora(team)), labelled)

    def partition(self, team: Team) -> Partition:
        """The clips and folds, as the corpora stand now."""
        if self.folds == 1:
            raise ExperimentError(
                "One fold leaves nothing to train on. Use 2 or more, or 0 for one speaker out."
            )
        if self.fold_file and self.protocol != "speakers":
            raise ExperimentError(
                "A fold file sets the split itself. Leave the protocol at speakers."
            )
        if self.protocol == "corpus" and not self.test_corpora:
            raise ExperimentError("The unseen-corpus protocol needs a corpus to test on.")
        if self.test_corpora and not self.keep_model:
            raise ExperimentError("A test on another corpus needs the final model. Keep it.")
        clips = keep_emotions(engine_clips(self.training_corpora(team)), self.emotions)
        return partition(
            clips, self.protocol, folds=self.folds, fold_file=self.fold_file, seed=self.seed
        )
