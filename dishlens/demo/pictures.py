"""Draw a generated recipe: its base on a plate, and the more of a topping the earlier it is listed."""

import io
import math
import random

from PIL import Image, ImageDraw

from dishlens.demo.recipes import DISHES, TOPPINGS, DemoRecipe

SIDE = 448
PIECES = (12, 7, 3, 3)


def draw_photo(recipe: DemoRecipe) -> bytes:
    draw = random.Random(f"photo {recipe.number}")
    image = Image.new("RGB", (SIDE, SIDE), f"hsl({draw.randrange(360)}, 22%, {draw.randint(25, 70)}%)")
    pen = ImageDraw.Draw(image)
    centre, radius = (SIDE / 2 + draw.uniform(-30, 30), SIDE / 2 + draw.uniform(-30, 30)), draw.uniform(190, 220)
    pen.circle(centre, radius, "white")
    pen.circle(centre, radius * 0.88, DISHES[recipe.dish][1])
    pieces = [name for name, count in zip(recipe.toppings, PIECES, strict=False) for _ in range(count)]
    for name in draw.sample(pieces, len(pieces)):
        angle, distance = draw.uniform(0, math.tau), radius * 0.72 * math.sqrt(draw.random())
        x, y = centre[0] + distance * math.cos(angle), centre[1] + distance * math.sin(angle)
        colour, shape, _ = TOPPINGS[name]
        _draw_piece(pen, shape, colour, x, y, draw)
    file = io.BytesIO()
    image.reduce(2).save(file, "JPEG", quality=90)
    return file.getvalue()


def _draw_piece(pen: ImageDraw.ImageDraw, shape: str, colour: str, x: float, y: float, draw: random.Random) -> None:
    size, turn = draw.uniform(20, 27), draw.uniform(0, 360)
    box = (x - size, y - size, x + size, y + size)
    dx, dy = size * math.cos(math.radians(turn)), size * math.sin(math.radians(turn))
    match shape:
        case "disc":
            pen.ellipse(box, colour)
        case "ring":
            pen.ellipse(box, outline=colour, width=10)
        case "cap":
            pen.pieslice(box, turn, turn + 190, colour)
        case "curl":
            pen.arc(box, turn, turn + 240, colour, width=13)
        case "cube":
            pen.regular_polygon((x, y, size), 4, turn, colour)
        case "stick":
            pen.line((x - 1.5 * dx, y - 1.5 * dy, x + 1.5 * dx, y + 1.5 * dy), colour, width=12)
        case "leaf":
            pen.regular_polygon((x, y, size * 1.2), 3, turn, colour)
        case "cluster":
            for _ in range(9):
                pen.circle((x + draw.uniform(-size, size), y + draw.uniform(-size, size)), 7, colour)
