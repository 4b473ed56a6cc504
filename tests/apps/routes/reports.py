from tests.apps.routes import EDIT, READ, WRITE

PAGES = {
    "home": (READ,),
    "reports": (READ,),
    "report-new": (EDIT,),
    "report": (READ, "report"),
    "report-edit": (EDIT, "report"),
    "report-share": (WRITE, "report"),
    "report-revoke": (WRITE, "report", "link"),
    "report-delete": (WRITE, "report"),
}
