"""The form that launches a run. Its settings come from the catalogue of recipes."""

from typing import Any

from django import forms
from django.http import HttpRequest

from apps.experiments.spec import RunSpec
from apps.teams.models import Team
from apps.ui.forms import posted
from webser.engine.data.fold_file import read_fold_file
from webser.engine.data.plain_speech import MAX_CLIPS
from webser.engine.data.protocols import DEFAULT_FOLDS
from webser.engine.emotions import NEUTRAL, ordered
from webser.engine.recipes import Recipe
from webser.engine.recipes.settings import SETTINGS

_PROTOCOLS = {
    "speakers": "Unseen speakers: what to expect on new voices",
    "random": "Random 80/20 split: as in the papers, and flattering",
    "corpus": "Unseen corpus only: train on all, test on the corpora below",
}


def _checkboxes(names: list[str], **options: Any) -> forms.Field:
    return forms.MultipleChoiceField(
        choices=[(n, n) for n in names], widget=forms.CheckboxSelectMultiple, **options
    )


def _setting_field(name: str, initial: Any) -> forms.Field:
    setting = SETTINGS[name]
    common = {"label": setting.label, "help_text": setting.help, "initial": initial}
    if setting.kind is bool:
        return forms.BooleanField(required=False, **common)
    if setting.kind is int:
        return forms.IntegerField(
            min_value=int(setting.least), max_value=int(setting.greatest), **common
        )
    return forms.FloatField(min_value=setting.least, max_value=setting.greatest, **common)


class RunForm(forms.Form):
    protocol = forms.ChoiceField(
        label="Score it on", choices=_PROTOCOLS, initial="speakers", widget=forms.RadioSelect
    )
    folds = forms.IntegerField(
        min_value=0, initial=DEFAULT_FOLDS, help_text="0 leaves one speaker out at a time."
    )
    fold_file = forms.FileField(
        required=False, help_text="Or your own folds: a sheet of speaker and fold."
    )
    name = forms.CharField(
        label="Model name", max_length=100, required=False, help_text="By default, the recipe's."
    )
    seed = forms.IntegerField(min_value=0, initial=0)
    noise = forms.FileField(
        required=False,
        help_text="Your own background noise, up to 15 MB, for stress tests and EmoRec2's augmentation.",
    )
    stress = forms.BooleanField(
        label="Also score on telephone, noisy, reverberant and quiet sound", required=False
    )
    needs_gpu = forms.BooleanField(label="Wait for a worker with a GPU", required=False)

    def __init__(
        self, request: HttpRequest, team: Team, recipe: Recipe, *, cpu_preset: bool
    ) -> None:
        super().__init__(posted(request), request.FILES or None)
        self.recipe = recipe
        self.summaries = dict(team.corpus_set.values_list("name", "summary"))
        names = list(self.summaries)
        emotions = ordered(
            name for summary in self.summaries.values() for name, _ in summary["emotions"]
        )
        chosen = request.GET.getlist("corpus") or names[:1]
        self.fields["corpora"] = _checkboxes(names, label="Train on", initial=chosen)
        self.fields["test_corpora"] = _checkboxes(names, label="Also test on", required=False)
        self.fields["emotions"] = _checkboxes(emotions, label="Only these emotions", required=False)
        if recipe.linear_head:
            self.fields["plain_corpora"] = _checkboxes(
                [name for name in names if NEUTRAL in dict(self.summaries[name]["emotions"])],
                label="Plain speech",
                required=False,
                help_text="Other people's everyday talk. From its neutral clips the model learns "
                "which voices, languages and microphones to ignore.",
            )
        for name, value in recipe.resolve(cpu_preset=cpu_preset).items():
            self.fields[name] = _setting_field(name, value)

    @property
    def settings(self) -> list[forms.BoundField]:
        return [self[name] for name in self.recipe.defaults]

    def spec(self) -> RunSpec:
        values = dict(self.cleaned_data)
        del values["noise"]
        if file := values["fold_file"]:
            values["fold_file"] = read_fold_file(file.name, file.read())
        settings = {name: values.pop(name) for name in self.recipe.defaults}
        return RunSpec.checked(recipe=self.recipe.name, settings=settings, **values)

    def estimate_seconds(self) -> float:
        """For the values on show, whether or not they have been sent yet."""
        values = (
            self.cleaned_data if self.is_valid() else {field.name: field.initial for field in self}
        )
        summaries = [self.summaries[name] for name in values["corpora"] if name in self.summaries]
        speakers = sum(summary["speakers"] for summary in summaries) or DEFAULT_FOLDS
        folds = {"speakers": min(values["folds"] or speakers, speakers), "random": 1, "corpus": 0}
        settings = {name: values[name] for name in self.recipe.defaults}
        clips = sum(summary["clips"] for summary in summaries)
        plain = sum(self.summaries[name]["clips"] for name in values.get("plain_corpora") or [])
        return self.recipe.estimate_seconds(
            settings, clips=clips, plain=min(plain, MAX_CLIPS), fits=folds[values["protocol"]] + 1
        )
