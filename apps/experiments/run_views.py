"""Launching a run, and its own page."""

from django.contrib import messages
from django.http import Http404, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect, render

from apps.experiments import services
from apps.experiments.comparison import described
from apps.experiments.forms import RunForm
from apps.experiments.models import Result, Run, with_staleness
from apps.experiments.spec import deleted_corpora
from apps.teams.access import TeamRequest, member_get_or_post, member_post, owned, viewer_get
from apps.ui.downloads import ranged
from apps.ui.forms import errors_on
from apps.ui.paging import page_of
from webser.engine.progress import rough_duration
from webser.engine.recipes import DEFAULT_RECIPE, catalogue, families


@viewer_get
def runs(request: TeamRequest) -> HttpResponse:
    runs = request.team.run_set.select_related("job").defer(
        "spec", "curves", "job__payload", "job__result"
    )
    return render(request, "experiments/runs.html", {"page": page_of(request, runs)})


@member_get_or_post
def new(request: TeamRequest) -> HttpResponse:
    recipe = catalogue().get(request.GET.get("recipe", DEFAULT_RECIPE))
    if recipe is None:
        raise Http404
    cpu_preset = request.GET.get("preset") == "cpu"
    form = RunForm(request, recipe, cpu_preset=cpu_preset)
    if request.method == "POST" and "HX-Request" in request.headers:
        return HttpResponse(rough_duration(form.estimate_seconds()))
    if form.is_valid():
        with errors_on(form):
            noise = form.cleaned_data["noise"]
            run = services.start_run(request.team, form.spec(), noise=noise and noise.read())
            form.forget_files()
            return redirect(run)
    form.keep_files()
    context = {"form": form, "recipe": recipe, "families": families(), "cpu_preset": cpu_preset}
    return render(request, "experiments/new.html", context)


def _same_test(one: Result, other: Result) -> bool:
    """Whether they differ at most in what they are of: the emotions, or a rating."""
    fields = ("from_run", "tested", "held_out", "stress", "seed")
    return all(getattr(one, name) == getattr(other, name) for name in fields)


@viewer_get
def run(request: TeamRequest, pk: int) -> HttpResponse:
    run = owned(request.team, Run.objects.select_related("job", "model"), pk)
    results = with_staleness(run.result_set.all(), run.team_id)
    context = {
        "run": run,
        "recipe": catalogue().get(run.recipe),
        "shown": [r for r in results if _same_test(r, results[0])],
        "results": results,
        "why_not_again": services.why_not_again(run),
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
    run = owned(request.team, Run, pk)
    repeat = services.run_again(run)
    for name in deleted_corpora(run)["test_corpora"]:
        messages.warning(request, f"The corpus “{name}” has been deleted, so it is not tested on.")
    return redirect(repeat)


@member_post
def delete(request: TeamRequest, pk: int) -> HttpResponse:
    services.delete_run(owned(request.team, Run, pk))
    return redirect("runs", request.team.pk)
