from tests.apps.routes import BOTH, EDIT, READ, WRITE, M, V

PAGES = {
    "corpora": (READ,),
    "corpus-new": (EDIT,),
    "fetch-ravdess": (WRITE,),
    "import-layout": (EDIT, "job"),
    "corpus": (READ, "corpus"),
    "corpus-skipped": (READ, "corpus"),
    "corpus-details": (WRITE, "corpus"),
    "corpus-labels": (EDIT, "corpus"),
    "corpus-change": (WRITE, "corpus"),
    "corpus-rename-label": (WRITE, "corpus"),
    "corpus-delete": (EDIT, "corpus"),
    "clip": (BOTH, "clip"),
    "clip-audio": (READ, "clip"),
}
API = {
    "post /corpora/imports/PK": (M, "job"),
    "get /corpora": (V,),
    "post /corpora": (M,),
}
