"""A team's first page: the next step, the best models and what is going on."""

from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render

from apps.experiments import table
from apps.jobs.models import ACTIVE, State
from apps.teams.access import TeamRequest, viewer_get


@viewer_get
def home(request: TeamRequest) -> HttpResponse:
    team = request.team
    # An official split is known to share no speakers if it carries no warning.
    unheard = Q(protocol__in=("speakers", "corpus")) | Q(protocol="official", warnings=[])
    scores = table.build(team.result_set.filter(unheard), {})
    best = [(column, column.best) for column in scores.columns if not column.stale][:8]
    trained = team.run_set.filter(Q(job=None) | Q(job__state=State.DONE)).exists()
    steps = [
        ("live", "Try the microphone", "A starter model is included.", team.recording_set.exists()),
        (
            "corpus-new",
            "Add a corpus",
            "A zip or a folder of labelled speech.",
            team.corpus_set.exists(),
        ),
        ("run-new", "Train a model", "Ours, or any from the two papers.", trained),
        ("results", "Compare", "On speakers that no model has heard.", len(scores.rows) > 1),
        (
            "reports",
            "Share a report",
            "With a link that needs no account.",
            team.report_set.exists(),
        ),
    ]
    context = {
        "steps": steps
        if request.membership.can_edit and not all(done for *_, done in steps)
        else [],
        "next_step": next((name for name, *_, done in steps if not done), ""),
        "best": best,
        "jobs": team.job_set.filter(state__in=(*ACTIVE, State.ASKING)).order_by("-state", "pk")[:4],
        "runs": team.run_set.select_related("job").defer("spec", "curves")[:6],
        "recordings": team.recording_set.select_related("job")[:6],
    }
    return render(request, "reports/home.html", context)
