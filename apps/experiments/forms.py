"""The form that launches a run. Its settings come from the catalogue of recipes."""

from collections.abc import Callable, Sequence
from typing import Any

from django import forms

from apps.experiments.kept_files import KeepsFiles
from apps.experiments.spec import RunSpec
from apps.teams.access import TeamRequest
from apps.ui.forms import posted
from webser.engine.data.fold_file import read_fold_file
from webser.engine.data.plain_speech import MAX_CLIPS
from webser.engine.data.protocols import DEFAULT_FOLDS
from webser.engine.emotions import NEUTRAL, ordered
from webser.engine.errors import ExperimentError
from webser.engine.experiments.design import Design
from webser.engine.recipes import Recipe
from webser.engine.recipes.settings import SEED, SETTINGS, Setting, several

_PROTOCOLS = {
    "speakers": "Unseen speakers: what to expect on new voices",
    "official": "Official split: the corpus's own train, dev and test parts",
    "random": "Random 80/20 split: as in the papers, and flattering",
    "corpus": "Unseen corpus only: train on all, test on the corpora below",
}
_LEARN = {"all": "All that the corpus has", "emotions": "Emotions", "ratings": "Ratings"}
_WHISPER_ONLY = ("plain_corpora", "learn", "ratings")


def _checkboxes(names: Sequence[str], **options: Any) -> forms.Field:
    return forms.MultipleChoiceField(
        choices=[(n, n) for n in names], widget=forms.CheckboxSelectMultiple, **options
    )


class _Values(forms.CharField):
    """One value of a setting, or several with commas between."""

    def __init__(self, setting: Setting, initial: Any) -> None:
        super().__init__(label=setting.label, help_text=setting.help, initial=initial)
        self._parse: Callable[[object], Any] = setting.parse

    def clean(self, value: Any) -> Any:
        try:
            values = [self._parse(each) for each in several([super().clean(value)])]
        except ExperimentError as error:
            raise forms.ValidationError(str(error)) from error
        return values if len(values) > 1 else values[0]


def _setting_field(setting: Setting, initial: Any) -> forms.Field:
    if setting.kind is not bool:
        return _Values(setting, initial)
    return forms.BooleanField(
        required=False, label=setting.label, help_text=setting.help, initial=initial
    )


class RunForm(KeepsFiles):
    folds = forms.IntegerField(
        min_value=0, initial=DEFAULT_FOLDS, help_text="0 leaves one speaker out at a time."
    )
    fold_file = forms.FileField(
        required=False, help_text="Or your own folds: a sheet of speaker and fold."
    )
    learn = forms.ChoiceField(
        choices=_LEARN, initial="all", required=False, widget=forms.RadioSelect
    )
    name = forms.CharField(
        label="Model name", max_length=100, required=False, help_text="By default, the recipe's."
    )
    seed = _Values(SEED, 0)
    noise = forms.FileField(
        required=False,
        help_text="Your own background noise, up to 15 MB, for stress tests and EmoRec2's augmentation.",
    )
    stress = forms.BooleanField(
        label="Also score on telephone, noisy, reverberant and quiet sound", required=False
    )
    needs_gpu = forms.BooleanField(label="Wait for a worker with a GPU", required=False)

    def __init__(self, request: TeamRequest, recipe: Recipe, *, cpu_preset: bool) -> None:
        is_switch = "switch" in request.POST
        super().__init__(request, None if is_switch else posted(request))
        self.recipe = recipe
        self.summaries = dict(request.team.corpus_set.values_list("name", "summary"))
        names, summaries = list(self.summaries), self.summaries.values()
        emotions = ordered(name for summary in summaries for name, _ in summary["emotions"])
        ratings = sorted({each["name"] for summary in summaries for each in summary["ratings"]})
        protocols = dict(_PROTOCOLS)
        if not any(summary["splits"] for summary in summaries):
            del protocols["official"]
        chosen = request.GET.getlist("corpus") or names[:1]
        self.fields |= {
            "protocol": forms.ChoiceField(
                label="Score it on", choices=protocols, initial="speakers", widget=forms.RadioSelect
            ),
            "corpora": _checkboxes(names, label="Train on", initial=chosen),
            "test_corpora": _checkboxes(names, label="Also test on", required=False),
            "emotions": _checkboxes(emotions, label="Only these emotions", required=False),
            "ratings": _checkboxes(ratings, label="Only these ratings", required=False),
            "plain_corpora": _checkboxes(
                [name for name in names if NEUTRAL in dict(self.summaries[name]["emotions"])],
                label="Plain speech",
                required=False,
                help_text="Other people's everyday talk. From its neutral clips the model learns "
                "which voices, languages and microphones to ignore.",
            ),
        }
        if is_switch:
            # Another recipe or preset brings its own settings, and leaves all else as it was typed.
            self.initial = {
                name: field.widget.value_from_datadict(request.POST, {}, name)
                for name, field in self.fields.items()
            }
        for name, value in recipe.resolve(cpu_preset=cpu_preset).items():
            self.fields[name] = _setting_field(SETTINGS[name], value)

    @property
    def settings(self) -> list[forms.BoundField]:
        return [self[name] for name in self.recipe.defaults]

    def spec(self) -> RunSpec:
        values = dict(self.cleaned_data)
        del values["noise"]
        if file := values["fold_file"]:
            values["fold_file"] = read_fold_file(file.name, file.read())
        values["settings"] = {name: values.pop(name) for name in self.recipe.defaults}
        # Other recipes hide these fields, which keep their values for a change of mind.
        plain, learn, ratings = map(values.pop, _WHISPER_ONLY)
        if self.recipe.linear_head:
            values |= {
                "plain_corpora": plain,
                "ratings": [] if learn == "emotions" else ratings or None,
                "ratings_only": learn == "ratings",
            }
        return RunSpec.checked(recipe=self.recipe.name, **values)

    def _shown(self, name: str) -> Any:
        """A field's value or, while that is invalid, its default."""
        try:
            return self.fields[name].clean(self[name].value())
        except forms.ValidationError:
            return self.fields[name].initial

    def estimate_seconds(self) -> float:
        """For the values on show, whether or not they have been sent yet."""
        values = {name: self._shown(name) for name in self.fields if name not in self._file_fields}
        summaries = [self.summaries[name] for name in values["corpora"] if name in self.summaries]
        speakers = sum(summary["speakers"] for summary in summaries) or DEFAULT_FOLDS
        folds = min(values["folds"] or speakers, speakers)
        fits = {"speakers": folds + 1, "random": 2, "official": 1, "corpus": 1}[values["protocol"]]
        plain = sum(self.summaries[name]["clips"] for name in values["plain_corpora"] or [])
        settings = {name: values[name] for name in self.recipe.defaults}
        try:
            design = Design.checked(recipe=self.recipe.name, settings=settings, seed=values["seed"])
            return design.estimate_seconds(
                clips=sum(summary["clips"] for summary in summaries),
                plain=min(plain, MAX_CLIPS) if self.recipe.linear_head else 0,
                fits=fits,
            )
        except ExperimentError:  # Too many values, which starting the run will say.
            return 0
