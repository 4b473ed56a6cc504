"""A model's card with all its scores, and testing it further."""

from django.http import HttpResponse
from django.shortcuts import redirect, render

from apps.corpora.models import Corpus
from apps.experiments import services
from apps.experiments.models import Run, with_staleness
from apps.registry.models import Model
from apps.teams.access import TeamRequest, member_post, named, owned, viewer_get
from webser.engine.recipes import catalogue


@viewer_get
def model(request: TeamRequest, pk: int) -> HttpResponse:
    model = owned(request.team, Model, pk)
    context = {
        "model": model,
        "recipe": catalogue().get(model.recipe),
        "run": Run.objects.filter(model=model).first(),
        "results": with_staleness(model.result_set.defer("scores"), model.team_id),
        "corpora": request.team.corpus_set.values_list("name", flat=True),
    }
    return render(request, "experiments/model.html", context)


@member_post
def evaluate(request: TeamRequest, pk: int) -> HttpResponse:
    model = owned(request.team, Model, pk)
    corpus = named(request.team, Corpus, request.POST.get("corpus", ""))
    return redirect(services.start_evaluation(model, corpus, stress="stress" in request.POST))
