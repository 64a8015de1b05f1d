"""A figure on the page, under its title and above its note."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from desktop_app.drawing.flow import Block, Flow
from desktop_app.drawing.forest_drawing import ForestDrawing, is_heading, with_fixed_axis
from desktop_app.drawing.lettering import Lettering
from desktop_app.drawing.plot_drawing import PlotDrawing
from desktop_app.drawing.plots import lay_out
from desktop_app.drawing.theme import MUTED
from engine.results.figures import Figure, Forest, Plot

TITLE_SIZE, NOTE_SIZE = 13, 10
_TEXT_SIZE = 11
_GAP = 6.0
_MOST_SQUEEZE = 85.0  # of a plot's height, to save it from leaving half a page empty


def add_figure(flow: Flow, figure: Figure) -> None:
    bold, small = Lettering(TITLE_SIZE, bold=True), Lettering(NOTE_SIZE)
    words = flow.text_height(f"{figure.title} (continued)", bold) + flow.text_height(figure.note, small) + 2 * _GAP
    most = max(flow.height - words, flow.height / 2)
    parts: Iterable[Figure] = _forest_parts(figure, flow.width, most) if isinstance(figure, Forest) else [figure]
    for number, part in enumerate(parts):
        drawing = lay_out(part, flow.width, None, _TEXT_SIZE)
        if isinstance(part, Plot) and 0 < drawing.height + words - flow.room < _MOST_SQUEEZE:
            squeezed = PlotDrawing(part, flow.width, flow.room - words - 1, _TEXT_SIZE)
            drawing = squeezed if squeezed.fits else drawing
        if drawing.height > most:
            drawing = lay_out(part, flow.width, most, _TEXT_SIZE)
        flow.reserve(drawing.height + words)
        flow.text(f"{figure.title} (continued)" if number else figure.title, bold)
        flow.skip(_GAP)
        flow.add(Block(drawing.height, drawing.paint))
        flow.skip(_GAP)
    flow.text(figure.note, small, MUTED)


def _forest_parts(forest: Forest, width: float, most: float) -> Iterator[Forest]:
    """A page's worth of rows at a time. A variable whose levels run on to the next page is named again there."""
    whole = ForestDrawing(forest, width, None, _TEXT_SIZE)
    if whole.height <= most:
        yield forest
        return
    fixed, heights = with_fixed_axis(forest), whole.row_heights
    room = most - (whole.height - sum(heights))
    places: list[int] = []
    variable = 0
    for place, row in enumerate(forest.rows):
        variable = variable if row.indented else place
        needed = sum(heights[place : place + (3 if is_heading(row) else 1)])
        if places and sum(heights[each] for each in places) + needed > room:
            yield replace(fixed, rows=[forest.rows[each] for each in places])
            places = [variable] if row.indented and is_heading(forest.rows[variable]) else []
        places.append(place)
    yield replace(fixed, rows=[forest.rows[each] for each in places])
