from tests.apps.routes import READ, WRITE, V

PAGES = {
    "models": (READ,),
    "model-import": (WRITE,),
    "model-download": (READ, "model"),
    "model-default": (WRITE, "model"),
    "model-rename": (WRITE, "model"),
    "model-delete": (WRITE, "model"),
}
API = {
    "get /models": (V,),
    "get /models/PK/file": (V, "model"),
}
