from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from apps.jobs import services
from apps.jobs.models import ACTIVE, Job, State
from apps.teams.admin import MadeElsewhere


@admin.register(Job)
class Jobs(MadeElsewhere):
    list_display = ("title", "team", "state", "stage", "created")
    list_filter = ("state", "kind", "team")
    search_fields = ("title", "error")
    readonly_fields = tuple(field.name for field in Job._meta.fields)
    actions = ("cancel", "retry")

    @admin.action(description="Cancel", permissions=["change"])
    def cancel(self, request: HttpRequest, jobs: QuerySet[Job]) -> None:
        unfinished = list(jobs.filter(state__in=(*ACTIVE, State.ASKING)))
        for job in unfinished:
            services.cancel(job)
        self.message_user(request, f"Jobs cancelled: {len(unfinished):,}.")

    @admin.action(description="Retry those that failed or were cancelled", permissions=["change"])
    def retry(self, request: HttpRequest, jobs: QuerySet[Job]) -> None:
        stopped = [job for job in jobs if job.can_retry]
        for job in stopped:
            services.retry(job)
        self.message_user(request, f"Jobs queued again: {len(stopped):,}.")
