from tests.apps.routes import WRITE, M

PAGES = {
    "uploads": (WRITE,),
    "upload": ({"put": M}, "upload"),
}
API = {
    "post /uploads": (M,),
    "put /uploads/PK": (M, "upload"),
}
