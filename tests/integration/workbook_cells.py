"""Prints a workbook as openpyxl sees it: a JSON array of its rows that are not empty.

Dates and times become ISO text, a formula is marked as one, and trailing empty cells are left out.
"""

import datetime
import json
import sys
import warnings

import openpyxl
from openpyxl.utils.escape import unescape


def plain(cell):
    value = cell.value
    if cell.data_type == "f":
        return "formula " + value
    if isinstance(value, datetime.timedelta):
        seconds = round(value.total_seconds())
        return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    return unescape(value) if isinstance(value, str) else "" if value is None else value


warnings.simplefilter("ignore")
for path in sys.argv[2:]:
    rows = []
    book = openpyxl.load_workbook(path, data_only=sys.argv[1] == "values", read_only=True)
    for sheet in book.worksheets:
        sheet.reset_dimensions()
        for row in sheet.iter_rows():
            cells = [plain(cell) for cell in row]
            while cells and str(cells[-1]).strip() == "":
                cells.pop()
            rows += [cells] if cells else []
    print(json.dumps(rows))
