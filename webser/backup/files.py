"""The files that go with a backup's rows."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from webser.engine.corpora.ingest import stored_path

# Jobs' scratch files and unfinished uploads change by the second, and can be made again.
_LEFT_OUT = ("job", "upload")


@dataclass
class Files:
    """Paths are relative to the data folder."""

    required: dict[Path, list[tuple[str, int]]] = field(default_factory=dict)
    """Each with the model and id of the rows that are of no use without it."""
    folders: list[Path] = field(default_factory=list)
    """Those that rows own, and which may not exist."""

    def missing_from(self, home: Path) -> list[Path]:
        return [path for path in self.required if not (home / path).is_file()]


def files_of(lines: Iterable[str]) -> Files:
    """From dumped rows of any version."""
    files, corpora = Files(), {}
    for row in map(json.loads, lines):
        model, fields, required = row["model"], row["fields"], []
        folder = Path("teams", str(fields.get("team")), model.partition(".")[2], str(row["pk"]))
        if "team" in fields and folder.parent.name not in _LEFT_OUT:
            files.folders.append(folder)
        match model:
            case "corpora.corpus":
                corpora[row["pk"]] = folder
            case "corpora.clip":
                required = [stored_path(corpora[fields["corpus"]], fields["digest"])]
            case "registry.model":
                required = [folder / "model.webser"]
            case "analysis.voicetake":
                required = [folder / "take.wav"]
            case "analysis.recording":
                required = [folder / f"peaks-{channel}" for channel in fields["channels"]]
        for path in required:
            files.required.setdefault(path, []).append((model, row["pk"]))
    return files
