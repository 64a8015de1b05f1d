"""Rows of values as an .xlsx file in memory.

openpyxl is not used for this: it passes every sheet through a temporary file, where patient values must not go,
and rounds numbers to 16 digits.
"""

import io
import math
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import escape
from itertools import islice

from engine.progress import Progress

MOST_ROWS = 1_048_576
_MOST_CHARACTERS = 32_767
_MOST_NAME_UNITS = 31
_ROWS_AT_ONCE = 1000

_HEAD = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f"{_SCHEMAS}/spreadsheetml/2006/main"
_RELATIONS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
# What XML cannot hold, and the start of anything that Excel would take for its own way of writing that.
_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_TEXT_STYLE, _HEADING_STYLE, _PROSE_STYLE, _FIRST_NUMBER_STYLE = 1, 2, 3, 4


class Heading(str):
    """Text in bold."""


class Prose(str):
    """Text that wraps."""


Value = str | float | None


@dataclass(frozen=True, slots=True)
class Worksheet:
    name: str  # from `sheet_name`
    widths: Sequence[float]  # in characters
    number_formats: Sequence[str]  # Excel's, for each column
    rows: Iterable[Sequence[Value]]
    row_count: int
    frozen_rows: int = 0


def sheet_name(wanted: str, taken: set[str]) -> str:
    """A name that Excel accepts and that is not yet in `taken`, to which it is added."""
    plain = " ".join(re.sub(r"[\[\]:*?/\\]", " ", _UNWRITABLE.sub(" ", wanted)).split()).strip("' ") or "Table"
    number, ending = 1, ""
    while True:
        units = plain.encode("utf-16-le")[: 2 * (_MOST_NAME_UNITS - len(ending))]
        name = units.decode("utf-16-le", "ignore").rstrip("' ") + ending
        if name.casefold() not in taken and name.casefold() != "history":  # which Excel keeps for itself
            taken.add(name.casefold())
            return name
        number += 1
        ending = f" ({number})"


def xlsx_bytes(sheets: Sequence[Worksheet], progress: Progress) -> bytes:
    formats = list(dict.fromkeys(code for sheet in sheets for code in sheet.number_formats))
    total, done, content = sum(sheet.row_count for sheet in sheets), 0, io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as package:
        for name, xml in _parts(sheets, formats).items():
            package.writestr(name, _HEAD + xml)
        for number, sheet in enumerate(sheets, 1):
            styles = [_FIRST_NUMBER_STYLE + formats.index(code) for code in sheet.number_formats]
            rows = _rows_xml(sheet.rows, styles)
            with package.open(f"xl/worksheets/sheet{number}.xml", "w") as part:
                part.write(_sheet_opening(sheet).encode())
                while batch := list(islice(rows, _ROWS_AT_ONCE)):
                    part.write("".join(batch).encode())
                    done += len(batch)
                    progress(done / total, "Writing the workbook")
                part.write(b"</sheetData></worksheet>")
    return content.getvalue()


def _rows_xml(rows: Iterable[Sequence[Value]], styles: Sequence[int]) -> Iterator[str]:
    for number, row in enumerate(rows, 1):
        yield f'<row r="{number}">{"".join(map(_cell_xml, row, styles))}</row>'


def _cell_xml(value: Value, number_style: int) -> str:
    if isinstance(value, str):
        style = {Heading: _HEADING_STYLE, Prose: _PROSE_STYLE}.get(type(value), _TEXT_STYLE)
        text = _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", escape(value[:_MOST_CHARACTERS], quote=False))
        return f'<c s="{style}" t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'
    if value is None or not math.isfinite(value):
        return "<c/>"
    return f'<c s="{number_style}"><v>{value}</v></c>'


def _sheet_opening(sheet: Worksheet) -> str:
    frozen = sheet.frozen_rows
    pane = f'<pane ySplit="{frozen}" topLeftCell="A{frozen + 1}" activePane="bottomLeft" state="frozen"/>'
    columns = "".join(
        f'<col min="{place}" max="{place}" width="{width}" customWidth="1"/>'
        for place, width in enumerate(sheet.widths, 1)
    )
    return (
        f'{_HEAD}<worksheet xmlns="{_MAIN}"><sheetViews><sheetView workbookViewId="0">{pane if frozen else ""}'
        f"</sheetView></sheetViews><cols>{columns}</cols><sheetData>"
    )


def _styles(formats: Sequence[str]) -> str:
    def style(attributes: str, wraps: int = 0) -> str:
        return (
            f'<xf {attributes} fillId="0" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1" applyAlignment="1">'
            f'<alignment vertical="top" wrapText="{wraps}"/></xf>'
        )

    numbered = list(enumerate(formats, 164))  # lower numbers are Excel's own
    codes = "".join(f'<numFmt numFmtId="{number}" formatCode="{escape(code)}"/>' for number, code in numbered)
    # With quotePrefix, "=1+1" stays text even after someone edits the cell.
    text, bold = (f'numFmtId="0" fontId="{font}" quotePrefix="1"' for font in (0, 1))
    cells = [style('numFmtId="0" fontId="0"'), style(text), style(bold, wraps=1), style(text, wraps=1)]
    cells += [style(f'numFmtId="{number}" fontId="0"') for number, _ in numbered]
    font = '<sz val="11"/><name val="Calibri"/>'
    return (
        f'<styleSheet xmlns="{_MAIN}"><numFmts count="{len(formats)}">{codes}</numFmts>'
        f'<fonts count="2"><font>{font}</font><font><b/>{font}</font></fonts><fills count="2">'
        '<fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>'
        '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
        '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>'
        f'<cellXfs count="{len(cells)}">{"".join(cells)}</cellXfs>'
        '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>'
    )


def _relationships(targets: Sequence[tuple[str, str]]) -> str:
    links = "".join(
        f'<Relationship Id="rId{number}" Type="{_RELATIONS}/{kind}" Target="{target}"/>'
        for number, (kind, target) in enumerate(targets, 1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{links}</Relationships>'


def _parts(sheets: Sequence[Worksheet], formats: Sequence[str]) -> dict[str, str]:
    """Every file of the package but the sheets."""
    members = [("worksheet", f"worksheets/sheet{number + 1}.xml") for number in range(len(sheets))]
    members.append(("styles", "styles.xml"))
    types = "".join(
        f'<Override PartName="/xl/{file}" ContentType="{_TYPE}.{kind}+xml"/>'
        for kind, file in [("sheet.main", "workbook.xml"), *members]
    )
    names = "".join(
        f'<sheet name="{escape(sheet.name)}" sheetId="{number}" r:id="rId{number}"/>'
        for number, sheet in enumerate(sheets, 1)
    )
    return {
        "[Content_Types].xml": (
            f'<Types xmlns="{_SCHEMAS}/package/2006/content-types"><Default Extension="rels" '
            'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
            f'<Default Extension="xml" ContentType="application/xml"/>{types}</Types>'
        ),
        "_rels/.rels": _relationships([("officeDocument", "xl/workbook.xml")]),
        "xl/_rels/workbook.xml.rels": _relationships(members),
        "xl/workbook.xml": (
            f'<workbook xmlns="{_MAIN}" xmlns:r="{_RELATIONS}">'
            f"<bookViews><workbookView/></bookViews><sheets>{names}</sheets></workbook>"
        ),
        "xl/styles.xml": _styles(formats),
    }
