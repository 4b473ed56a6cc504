from tests.apps.routes import BOTH, EDIT, READ, WRITE, M, V

PAGES = {
    "live": (READ,),
    "recordings": (BOTH,),
    "recording": (READ, "recording"),
    "recording-timeline": (READ, "recording"),
    "recording-audio": (READ, "recording"),
    "recording-export": (READ, "recording", "form"),
    "segment-correct": (WRITE, "recording", "segment"),
    "speaker-rename": (WRITE, "recording"),
    "recording-rename": (WRITE, "recording"),
    "recordings-table": (READ,),
    "recording-to-corpus": (WRITE, "recording"),
    "recording-delete": (WRITE, "recording"),
    "voice": (EDIT,),
    "voice-take": (WRITE,),
    "voice-audio": (READ, "take"),
    "voice-delete": (WRITE,),
}
API = {
    "get /recordings/PK": (V, "recording"),
    "get /recordings": (V,),
    "get /recordings/table.csv": (V,),
    "get /recordings/PK/export": (V, "recording"),
    "patch /recordings/PK": (M, "recording"),
    "delete /recordings/PK": (M, "recording"),
    "post /analyze": (V,),
    "post /recordings": (M,),
    "post /predict": (V,),
}
