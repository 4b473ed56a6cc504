from tests.apps.routes import BOTH, EDIT, READ, WRITE, M, V

PAGES = {
    "runs": (READ,),
    "run-new": (EDIT,),
    "run": (READ, "run"),
    "run-curves": (READ, "run"),
    "run-folds": (READ, "run"),
    "run-notes": (WRITE, "run"),
    "run-again": (WRITE, "run"),
    "run-delete": (WRITE, "run"),
    "results": (READ,),
    "results-export": (READ, "form"),
    "compare": (READ,),
    "papers": (READ,),
    "paper-run": (WRITE, "paper"),
    "grid": (BOTH,),
    "result": (READ, "result"),
    "result-cell": (READ, "result"),
    "result-predictions": (READ, "result"),
    "model": (READ, "model"),
    "model-evaluate": (WRITE, "model"),
}
API = {
    "get /runs": (V,),
    "get /results": (V,),
    "get /runs/PK": (V, "run"),
    "get /results/PK": (V, "result"),
    "get /results/PK/predictions": (V, "result"),
    "post /runs": (M,),
    "post /models/PK/evaluate": (M, "model"),
}
