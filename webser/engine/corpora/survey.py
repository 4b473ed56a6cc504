"""Working out a folder's layout and labels, without decoding anything."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path

from webser.engine.corpora.copies import one_format
from webser.engine.corpora.fields import SHEET, Fields
from webser.engine.corpora.files import find_files
from webser.engine.corpora.guess import understand
from webser.engine.corpora.labels import Labeller, one_spelling
from webser.engine.corpora.paths import is_path_field, path_row, public_layouts, public_rows
from webser.engine.corpora.records import Choices, Entry, Layout, Limits, Listing, Row, Skipped
from webser.engine.corpora.table import Table
from webser.engine.errors import CorpusError
from webser.engine.text import loose_key

SHEETS, FOLDERS = Layout("sheet", "Label sheet"), Layout("folders", "Folders and file names")


def survey(root: Path, choices: Choices | None = None, limits: Limits | None = None) -> Listing:
    """List the labelled files under `root`. Raises `UnclearLayoutError` rather than guess."""
    given = choices or Choices()
    files = find_files(root, limits or Limits())
    found = public_layouts(files.audio)
    public = found[0] if len(found) == 1 else None
    table = Table(root, files, public.key if public else "", given)
    if len(found) > 1 and not given.fields and not any(table.rows.values()):
        raise CorpusError(
            f"This holds both {found[0].title} and {found[1].title}. Import each as its own corpus; "
            "a run can then train on both."
        )
    published = public_rows(public, root, files) if public else {}
    for file in published.keys() & table.rows.keys():
        table.rows[file].append(published[file])
    fields = Fields(chain(*table.rows.values(), map(path_row, table.rows)))
    given = replace(given, fields={**given.fields, "file": table.file_column})
    choices = understand(fields, table, public, given)
    label = Labeller(fields, choices)
    label.require_few_classes()
    used = [choices.fields["emotion"], *(choices.ratings or ())]
    sheets = table.sheets_with([column for name in used for column in fields.members(name)])
    try:
        bare = list(table.entries(choices.fields, sheets))
    except CorpusError as error:
        raise label.refusal(str(error)) from error
    items = [*table.unmatched(sheets), *_labelled(bare, label, sheets, public, choices)]
    entries = [_completed(e, table, public, published) for e in items if isinstance(e, Entry)]
    kept = one_format(one_spelling(entries))
    entries = [item for item in kept if isinstance(item, Entry)]
    label.require_few_classes(entry.emotion for entry in entries)
    skipped = [
        *files.skipped,
        *(Skipped(file, reason) for file, reason in table.aside.items()),
        *(item for item in (*items, *kept) if isinstance(item, Skipped)),
    ]
    layout = public or (SHEETS if sheets else FOLDERS)
    return Listing(layout, entries, skipped, fields.reading(choices))


def _labelled(
    bare: list[Entry],
    label: Labeller,
    sheets: Collection[str],
    public: Layout | None,
    choices: Choices,
) -> Iterator[Entry | Skipped]:
    """Each entry, or the reason why it has no label."""
    emotion = choices.fields["emotion"]
    for item in map(label, bare):
        if isinstance(item, Skipped) or item.emotion or item.ratings:
            yield item
            continue
        if label.is_tied(item):
            reason = "Its raters tie between emotions."
        elif listed := [row.where for row in item.rows if row.cells.get(SHEET) in sheets]:
            reason = f"{listed[0]} gives no {'emotion' if emotion else 'rating'}."
        elif sheets:
            reason = "No label sheet lists it."
        elif public and not is_path_field(emotion):
            reason = f"Its name does not follow the pattern of {public.title}."
        else:
            reason = "Its path gives no emotion."
        yield Skipped(item.file, reason)


def _completed(
    entry: Entry, table: Table, public: Layout | None, published: Mapping[str, Row]
) -> Entry:
    return replace(
        entry,
        sex=entry.sex or table.sexes.get(loose_key(entry.speaker), ""),
        origin=public.key if public and entry.file in published else "",
    )
