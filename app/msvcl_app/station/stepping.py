"""The reading sequence: each hanging in turn, then every image at full resolution, part by part."""

from msvcl_app.display.camera import Camera
from msvcl_app.display.hanging import Hanging
from msvcl_app.display.placement import grown
from msvcl_app.station.viewing import Viewing
from msvcl_core.exam.geometry import Box
from msvcl_core.exam.image import ImageInfo


def step(view: Viewing, by: int) -> bool:
    """One step forwards (1) or back (-1). True if that completed the sequence."""
    if view.tile and (parts := _parts(view)):
        beyond = [part for part in parts[::by] if (part[0] - view.tile[0]) * by > 0]
        if beyond:
            _show(view, parts, beyond[0])
            return False
    hangings = [hanging for hanging in view.hanger.offered() if hanging is not Hanging.SINGLE]
    stops: list[Hanging | ImageInfo] = [*hangings, *view.hanger.exam.readable]
    single = view.hanging is Hanging.SINGLE
    here = stops.index(view.hanger.single if single else view.hanging)
    there = here if single and not view.tile and by > 0 else here + by
    stop = stops[there % len(stops)]
    if isinstance(stop, Hanging):
        view.hang(stop)
    else:
        view.hang(Hanging.SINGLE, stop)
        parts = _parts(view)
        _show(view, parts, parts[::by][0])
    return there == len(stops)


def _parts(view: Viewing) -> list[tuple[int, Camera]]:
    """The numbered tiles of the single view, less those that hold only air."""
    pane = view.active
    viewport, scale, picture = view.viewport(pane), view.full_resolution(pane), view.picture(pane)
    reach = pane.picture.width / scale / 2, pane.picture.height / scale / 2
    centres = list(enumerate(viewport.tile_centres_mm(scale)))
    filled = [
        (n, at) for n, at in centres if picture and picture.tissue_in(grown(Box(*at, *at), *reach)).any()
    ]
    return [(number, viewport.centred_on(centre, scale)) for number, centre in filled or centres]


def _show(view: Viewing, parts: list[tuple[int, Camera]], part: tuple[int, Camera]) -> None:
    view.tile = part[0], f"part {parts.index(part) + 1} of {len(parts)}"
    view.look(view.active, part[1])
