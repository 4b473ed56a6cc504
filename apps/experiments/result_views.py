"""Reading results: one at a time, as a table, or side by side."""

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render

from apps.experiments import comparison, exports, table
from apps.experiments.models import METRICS, RATING_METRICS, Result
from apps.jobs.models import ACTIVE
from apps.teams.access import TeamRequest, owned, viewer_get
from apps.ui.downloads import text_download
from apps.ui.forms import numbers
from apps.ui.paging import page_of
from webser.engine.experiments.evaluation import PROTOCOLS

_MAX_COMPARED = 6
_CLIPS_PER_CELL = 50


@viewer_get
def results(request: TeamRequest) -> HttpResponse:
    results = request.team.result_set.all()
    built = table.build(results, request.GET)
    context = {
        "table": built,
        "page": page_of(request, built.rows),
        "metrics": METRICS,
        "rating_metrics": RATING_METRICS if results.exclude(rating="").exists() else {},
        "protocols": PROTOCOLS,
        "recipes": results.order_by("recipe").values_list("recipe", flat=True).distinct(),
        "corpora": results.order_by("tested_on").values_list("tested_on", flat=True).distinct(),
        "underway": request.team.run_set.filter(job__state__in=ACTIVE).count(),
    }
    return render(request, "experiments/results.html", context)


@viewer_get
def export(request: TeamRequest, form: str) -> HttpResponse:
    built = table.build(request.team.result_set.all(), request.GET)
    if form == "csv":
        return text_download(exports.table_csv(built), "results.csv", "text/csv")
    if form == "tex":
        return text_download(exports.table_latex(built), "results.tex")
    raise Http404


@viewer_get
def result(request: TeamRequest, pk: int) -> HttpResponse:
    return render(request, "experiments/result.html", {"result": owned(request.team, Result, pk)})


@viewer_get
def cell(request: TeamRequest, pk: int) -> HttpResponse:
    """The clips in one cell of a confusion matrix, or at one point of a scatter plot."""
    result, query = owned(request.team, Result, pk), request.GET
    if result.rating:
        clips = result.prediction_set.filter(pk__in=numbers(query.getlist("point")))
    else:
        clips = result.prediction_set.filter(
            truth=query.get("truth", ""), predicted=query.get("predicted", "")
        )
    page = page_of(request, clips.order_by("-confidence", "pk"), _CLIPS_PER_CELL)
    return render(request, "experiments/cell.html", {"result": result, "predictions": page})


@viewer_get
def predictions(request: TeamRequest, pk: int) -> HttpResponse:
    result = owned(request.team, Result, pk)
    return text_download(exports.predictions_csv([result]), f"{result}.csv", "text/csv")


@viewer_get
def compare(request: TeamRequest) -> HttpResponse:
    chosen = numbers(request.GET.getlist("result"))[:100]
    results = list(request.team.result_set.filter(pk__in=chosen).select_related("run"))
    if not 2 <= len(results) <= _MAX_COMPARED:
        messages.warning(request, f"Tick two to {_MAX_COMPARED} scores to compare them.")
        return redirect("results", request.team.pk)
    runs = list(dict.fromkeys(result.run for result in results if result.run))
    context = {
        "results": results,
        "runs": runs,
        "settings": comparison.differing_settings(runs),
        "recalls": comparison.recall_changes(results),
        "figures": comparison.figures(results),
        "tests": [(other, comparison.paired_test(results[0], other)) for other in results[1:]],
        "curves": [{**run.curves[0], "name": run.name} for run in runs if run.curves],
    }
    return render(request, "experiments/compare.html", context)
