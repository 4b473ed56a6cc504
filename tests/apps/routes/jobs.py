from tests.apps.routes import READ, WRITE, M, V

PAGES = {
    "jobs": (READ,),
    "job": (READ, "job"),
    "job-status": (READ, "job"),
    "job-cancel": (WRITE, "job"),
    "job-retry": (WRITE, "job"),
}
API = {
    "get /jobs/PK": (V, "job"),
    "post /jobs/PK/cancel": (M, "job"),
}
