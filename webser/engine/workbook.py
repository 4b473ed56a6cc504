"""Reading a workbook in a process of its own, with bounded memory and time.

The reader lays out every cell between a tab's corners, so two cells can ask for more memory than
any machine has, and it then aborts its whole process.
"""

import io
import json
import resource
import subprocess
import sys
from contextlib import suppress

from python_calamine import CalamineError, CalamineWorkbook

MAX_CELLS = 10_000_000
_MAX_BYTES = 2**30
_MAX_SECONDS = 120
_TOO_LARGE = f"it spans more than {MAX_CELLS:,} cells, empty ones included, or is too large"


class WorkbookError(Exception):
    """Its text is the cause, as a clause."""


def workbook_rows(data: bytes) -> list[tuple[int, list[str]]]:
    """The line number and the cells of each row of the longest tab that holds anything."""
    command = [sys.executable, "-P", "-m", __name__]
    try:
        done = subprocess.run(
            command, input=data, capture_output=True, timeout=_MAX_SECONDS, check=True
        )
    except subprocess.SubprocessError as error:
        raise WorkbookError(_TOO_LARGE) from error
    answer = json.loads(done.stdout)
    if isinstance(answer, str):
        raise WorkbookError(answer)
    return [(line, cells) for line, cells in answer]


def _read(data: bytes) -> list[tuple[int, list[str]]]:
    """A cell that is merged down a column counts for each of its rows."""
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    tabs = (
        workbook.get_sheet_by_name(name, load_merged_cells=True) for name in workbook.sheet_names
    )
    tab = max(tabs, key=lambda tab: tab.height)
    last_row, last_column = tab.end or (0, 0)
    if (last_row + 1) * (last_column + 1) > MAX_CELLS:
        raise WorkbookError(_TOO_LARGE)
    grid = tab.to_python(skip_empty_area=False)
    for (top, column), (bottom, _) in tab.merged_cell_ranges or []:
        for row in grid[top + 1 : bottom + 1]:
            row[column : column + 1] = grid[top][column : column + 1]
    filled = ((line, row) for line, row in enumerate(grid, 1) if row.count("") < len(row))
    return [(line, list(map(_text, row))) for line, row in filled]


def _text(value: object) -> str:
    # Excel stores the speaker 7 as the number 7.0.
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # The limit may be lower already, and macOS does not take it.
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_AS, (_MAX_BYTES, _MAX_BYTES))
    try:
        print(json.dumps(_read(sys.stdin.buffer.read())))
    except (CalamineError, WorkbookError) as problem:
        print(json.dumps(str(problem)))
