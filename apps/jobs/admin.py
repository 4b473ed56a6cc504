from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from apps.jobs import services
from apps.jobs.models import Job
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
        for job in jobs:
            services.cancel(job)

    @admin.action(description="Retry those that failed or were cancelled", permissions=["change"])
    def retry(self, request: HttpRequest, jobs: QuerySet[Job]) -> None:
        for job in jobs:
            if job.can_retry:
                services.retry(job)
