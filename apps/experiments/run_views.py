"""Launching a run, and its own page."""

from django.contrib import messages
from django.http import Http404, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect, render

from apps.corpora import features
from apps.experiments import services
from apps.experiments.comparison import described
from apps.experiments.forms import RunForm
from apps.experiments.models import Run
from apps.jobs.services import cancel
from apps.teams.access import TeamRequest, member_get_or_post, member_post, owned, viewer_get
from apps.ui.downloads import ranged
from apps.ui.forms import errors_on
from apps.ui.paging import page_of
from webser.engine.progress import rough_duration
from webser.engine.recipes import DEFAULT_RECIPE, FAMILIES, RECIPES


@viewer_get
def runs(request: TeamRequest) -> HttpResponse:
    runs = request.team.run_set.select_related("job").defer(
        "spec", "curves", "job__payload", "job__result"
    )
    return render(request, "experiments/runs.html", {"page": page_of(request, runs)})


@member_get_or_post
def new(request: TeamRequest) -> HttpResponse:
    recipe = RECIPES.get(request.GET.get("recipe", DEFAULT_RECIPE))
    if recipe is None:
        raise Http404
    cpu_preset = request.GET.get("preset") == "cpu"
    form = RunForm(request, request.team, recipe, cpu_preset=cpu_preset)
    if "HX-Request" in request.headers:
        return HttpResponse(rough_duration(form.estimate_seconds()))
    if form.is_valid():
        with errors_on(form):
            noise = form.cleaned_data["noise"]
            return redirect(
                services.start_run(request.team, form.spec(), noise=noise.read() if noise else None)
            )
    context = {"form": form, "recipe": recipe, "families": FAMILIES, "cpu_preset": cpu_preset}
    return render(request, "experiments/new.html", context)


@viewer_get
def run(request: TeamRequest, pk: int) -> HttpResponse:
    run = owned(request.team, Run.objects.select_related("job", "model"), pk)
    results = list(run.result_set.all())
    context = {
        "run": run,
        "recipe": RECIPES.get(run.recipe),
        "result": next((result for result in results if not result.stress), None),
        "results": results,
        "settings": described(run),
        "has_folds": run.folds_path.exists(),
    }
    return render(request, "experiments/run.html", context)


@viewer_get
def curves(request: TeamRequest, pk: int) -> HttpResponse:
    return JsonResponse(owned(request.team, Run, pk).curves, safe=False)


@viewer_get
def folds(request: TeamRequest, pk: int) -> HttpResponseBase:
    run = owned(request.team, Run, pk)
    return ranged(request, "text/csv", path=run.folds_path, name=f"{run.name}-folds.csv")


@member_post
def notes(request: TeamRequest, pk: int) -> HttpResponse:
    run = owned(request.team, Run, pk)
    run.notes = request.POST.get("notes", "").replace("\0", "")
    run.save(update_fields=["notes"])
    messages.success(request, "Notes saved.")
    return redirect(run)


@member_post
def again(request: TeamRequest, pk: int) -> HttpResponse:
    return redirect(services.run_again(owned(request.team, Run, pk)))


@member_post
def delete(request: TeamRequest, pk: int) -> HttpResponse:
    run = owned(request.team, Run, pk)
    if run.job:
        cancel(run.job)
    if run.noise_path.exists():
        features.forget(run.team_id, ())
    run.delete()
    return redirect("runs", request.team.pk)
