"""Random set-ups with plants in them, as varied as a segmentation model needs."""

import numpy as np
from numpy.random import Generator

from phytoflow.store.arrays import Floats
from phytoflow.tasks.simulation import backdrops, plants, props
from phytoflow.tasks.simulation.canvas import Canvas, arc, hsv, oval, ribbon
from phytoflow.tasks.simulation.plants import Species


def empty_scene(rng: Generator, size: int) -> Canvas:
    surfaces = [backdrops.any_wall, backdrops.soil, backdrops.mesh]
    canvas = Canvas(surfaces[rng.choice(3, p=[0.7, 0.22, 0.08])](rng, (size, size)), rng)
    add_clutter(canvas, int(rng.integers(0, 7)))
    return canvas


def add_clutter(canvas: Canvas, pieces: int) -> None:
    for choice in canvas.rng.integers(len(props.CLUTTER), size=pieces):
        props.CLUTTER[choice](canvas)


def add_side_view(canvas: Canvas) -> None:
    rng, species = canvas.rng, Species.random(canvas.rng)
    base = np.array([rng.uniform(0.3, 0.7), rng.uniform(0.6, 1.05)]) * canvas.size
    height = canvas.size * rng.uniform(0.15, 1.1)
    props.draw_pot_side(canvas, base, canvas.size * rng.uniform(0.1, 0.45), props.material(rng))
    if rng.random() < 0.25:
        stake = arc(
            base + rng.normal(0, 5, 2), rng.normal(0, 0.03), rng.uniform(0.5, 1.4) * height, 0
        )
        canvas.paint(ribbon(stake, canvas.size * rng.uniform(0.002, 0.007)), props.material(rng))
    habit = rng.choice(["none", "grass", "shoot", "bush"], p=[0.08, 0.24, 0.38, 0.3])
    if habit == "grass":
        plants.draw_grass(canvas, species, rng, base, height)
    elif habit == "shoot":
        leaves, leaf_length = int(rng.integers(3, 24)), height * rng.uniform(0.12, 0.4)
        plants.draw_shoot(canvas, species, rng, base, height, leaves, leaf_length)
    elif habit == "bush":
        leaves, leaf_length = int(rng.integers(5, 36)), height * rng.uniform(0.2, 0.5)
        plants.draw_shoot(canvas, species, rng, base, 0.25 * height, leaves, leaf_length)


def _from_above(
    canvas: Canvas, species: Species, centre: Floats, radius: float, grass: bool
) -> None:
    rng = canvas.rng
    if grass:
        plants.draw_tuft(canvas, species, rng, centre, radius)
    elif rng.random() < 0.35:
        plants.draw_seedling(
            canvas, species, rng, centre, min(radius, canvas.size * rng.uniform(0.05, 0.2))
        )
    else:
        plants.draw_rosette(canvas, species, rng, centre, radius)


def add_top_view(canvas: Canvas) -> None:
    rng, centre = canvas.rng, canvas.anywhere(0.3)
    radius = canvas.size * rng.uniform(0.24, 0.82) ** 2
    holder = rng.choice(["none", "pot", "plug"], p=[0.2, 0.4, 0.4])
    if holder == "pot":
        reach = canvas.size * rng.uniform(0.1, 0.5)
        props.draw_pot_top(canvas, centre, reach, props.material(rng), rng.random() < 0.5)
    elif holder == "plug":
        sponge = hsv(rng.uniform(0, 360), rng.uniform(0, 0.35), rng.uniform(0.05, 0.35))
        reach = canvas.size * rng.uniform(0.04, 0.12)
        plug = oval(centre + rng.normal(0, 0.3 * reach, 2), reach)
        canvas.paint(
            plug,
            rng.choice([sponge, hsv(45, 0.15, rng.uniform(0.4, 0.8))]),
            relief=0.3,
            shadow=True,
        )
    if rng.random() < 0.93:
        _from_above(canvas, Species.random(rng), centre, radius, rng.random() < 0.25)


def add_tray(canvas: Canvas) -> None:
    rng, species = canvas.rng, Species.random(canvas.rng)
    cells = int(rng.integers(2, 7))
    pitch, colour = canvas.size / cells, props.material(rng)
    square, grass, potted = rng.random(3) < [0.7, 0.2, 0.7]
    centres = (np.array(list(np.ndindex(cells, cells))) + rng.uniform(0.3, 0.7, 2)) * pitch
    for centre in centres if potted else []:
        props.draw_pot_top(canvas, centre, 0.48 * pitch, colour, square)
    vigour = rng.uniform(0.12, 0.6)
    for centre in centres[rng.random(len(centres)) < 0.85]:
        _from_above(canvas, species, centre, pitch * vigour * rng.uniform(0.6, 1.2), grass)


def add_field(canvas: Canvas) -> None:
    rng, species = canvas.rng, Species.random(canvas.rng)
    canvas.rgb[:] = backdrops.soil(rng, (canvas.height, canvas.width))
    props.draw_pebbles(canvas)
    for _ in range(rng.integers(0, 15)):
        straw = arc(canvas.anywhere(), rng.uniform(0, 7), canvas.size * rng.uniform(0.02, 0.2), 0)
        canvas.paint(ribbon(straw, rng.uniform(0.5, 2)), hsv(38, rng.uniform(0.15, 0.4), 0.7))
    radius, grass = canvas.size * rng.uniform(0.1, 0.35), rng.random() < 0.7
    for _ in range(rng.integers(2, 25)):
        _from_above(canvas, species, canvas.anywhere(), radius * rng.uniform(0.5, 1.2), grass)


def add_detached_leaves(canvas: Canvas) -> None:
    rng, species = canvas.rng, Species.random(canvas.rng)
    length, angle, grass = (
        canvas.size * rng.uniform(0.15, 0.6),
        rng.uniform(0, 7),
        rng.random() < 0.3,
    )
    for _ in range(rng.integers(1, 8)):
        start, turn = canvas.anywhere(0.1), rng.normal(0, 0.15, 2)
        spine = arc(start, angle + turn[0], length * (1 + 1.5 * grass), turn[1], plants.LEAF_POINTS)
        if grass:
            plants.draw_blade(canvas, species, rng, spine, length * rng.uniform(0.04, 0.08))
        else:
            plants.draw_leaf(canvas, species, rng, spine)


def add_plants(canvas: Canvas) -> None:
    layouts = [add_side_view, add_top_view, add_tray, add_field, add_detached_leaves]
    layouts[canvas.rng.choice(5, p=[0.37, 0.37, 0.1, 0.12, 0.04])](canvas)
