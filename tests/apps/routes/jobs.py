from django.db.models.functions import Now

from apps.jobs.models import Webhook
from tests.apps.routes import READ, WRITE, M, O, V

PAGES = {
    "jobs": (READ,),
    "webhook": ({"post": O},),
    "job": (READ, "job"),
    "job-status": (READ, "job"),
    "job-cancel": (WRITE, "job"),
    "job-retry": (WRITE, "job"),
}
API = {
    "get /jobs/PK": (V, "job"),
    "post /jobs/PK/cancel": (M, "job"),
    "get /webhook": (O,),
    "put /webhook": (O,),
    "delete /webhook": (O,),
}


def things(rows):
    maker = rows["job"].team.membership_set.filter(role=O).first()
    Webhook.objects.create(team=maker.team, maker=maker, url="https://example.org/", created=Now())
    return {}
