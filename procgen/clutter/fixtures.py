"""What stands against a wall. The wall is the plane y = 0, and the room lies towards +y."""

from ..chance import pick
from .kit import Kit, Rng, shade, spread


def lockers(kit: Kit, rng: Rng, _height: float) -> None:
    count, width, tiers = int(rng.integers(2, 7)), rng.uniform(0.3, 0.4), pick(rng, (1, 1, 2, 3))
    front, tall = shade(rng, "paint", "grey", "plastic"), 1.7 / tiers
    kit.plate("grey", (count - 1) * width / 2, 0, count * width + 0.02, 1.83, 0.45)
    for x in (k * width for k in range(count)):
        for z in (0.11 + k * tall for k in range(tiers)):
            kit.box(front, (x, 0.46, z), (width - 0.025, 0.02, tall - 0.025))
            kit.box("black", (x, 0.47, z + tall - 0.16), (width * 0.5, 0.012, 0.06))


def cabinet(kit: Kit, rng: Rng, height: float) -> None:
    """A cupboard or switchgear, told from a door by its depth, its plinth and the things on it."""
    width, depth = rng.uniform(0.6, 1.3), rng.uniform(0.4, 0.6)
    tall, electric = min(rng.uniform(1.2, 2.1), height - 0.35), rng.random() < 0.55
    body = shade(rng, "grey", "white") if electric else shade(rng, "timber", "paint", "white")
    kit.plate("black", 0, 0, width - 0.04, tall - 0.02, depth + 0.008)
    kit.plate(body, 0, 0.1, width, tall - 0.1, depth)
    for side in (-1, 1):
        kit.box(body, (side * width / 4, depth + 0.012, 0.13), (width / 2 - 0.02, 0.02, tall - 0.16))
        kit.box("steel", (side * 0.05, depth + 0.03, tall / 2), (0.02, 0.025, 0.14))
        if electric:
            kit.box(
                pick(rng, ("yellow", "black", "sign")),
                (side * width / 4, depth + 0.025, tall * 0.72),
                (0.16, 0.012, 0.15),
            )
            kit.box("corrugated", (side * width / 4, depth + 0.025, 0.22), (width * 0.3, 0.012, 0.2))
    if electric:
        for x in spread(-width / 4, width / 4, 0.12):
            kit.tube("cable", (x, 0.06, tall), (x, 0.03, height - 0.01), 0.016)
    else:
        kit.box("cardboard", (0, depth / 2, tall), (width * 0.5, depth * 0.7, 0.25))


def dresser(kit: Kit, rng: Rng, height: float) -> None:
    """Tall, dark furniture that stands out of the wall on a wider base."""
    wood, width = shade(rng, "timber", "timber", "paint"), rng.uniform(0.8, 1.5)
    top = min(rng.uniform(1.8, 2.6), height - 0.2)
    kit.plate(wood, 0, 0, width, 0.85, 0.55)
    kit.plate(wood, 0, 0.85, width - 0.1, top - 0.85, 0.38)
    for z, depth in ((0, 0.58), (0.85, 0.6), (top, 0.46)):
        kit.plate(wood, 0, z, width + 0.08, 0.07, depth)
    for z in (0.12, 0.36, 0.6):
        kit.plate(wood, 0, z, width - 0.1, 0.21, 0.57)
        kit.plate("steel", 0, z + 0.1, 0.14, 0.025, 0.59)
    for side in (-1, 1):
        kit.plate("black", side * (width / 4 - 0.03), 1.02, width / 2 - 0.18, top - 1.14, 0.386)
    for z in spread(1.35, top - 0.4, 0.35):
        kit.plate(wood, 0, z, width - 0.14, 0.025, 0.395)


def shelves(kit: Kit, rng: Rng, height: float) -> None:
    half, depth, tall = (
        rng.uniform(0.45, 1.2),
        rng.uniform(0.35, 0.6),
        min(rng.uniform(1.5, 2.6), height - 0.3),
    )
    frame, board = (
        pick(rng, ("galvanised", "blue", "timber", "grey")),
        pick(rng, ("galvanised", "osb", "orange")),
    )
    for x in (-half, half):
        for y in (0.02, depth):
            kit.box(frame, (x, y, 0), (0.04, 0.04, tall))
    goods = ("cardboard", "cardboard", shade(rng, "plastic"), "white")
    for z in spread(0.12, tall - 0.05, rng.uniform(0.35, 0.55)):
        kit.plate(board, 0, z, 2 * half, 0.04, depth)
        for x in spread(0.22 - half, half - 0.22, 0.4):
            if (size := rng.random()) > 0.45:
                kit.box(pick(rng, goods), (x, depth / 2, z + 0.04), (0.36 * size, depth * 0.7, 0.25 * size))


def counter(kit: Kit, rng: Rng, _height: float) -> None:
    """Kitchen units, sometimes with cupboards above."""
    count, front, above = int(rng.integers(2, 5)), shade(rng, "white", "timber", "paint"), rng.random() < 0.6
    kit.plate("black", (count - 1) * 0.3, 0, count * 0.6 - 0.03, 0.86, 0.52)
    kit.plate(shade(rng, "grey", "timber"), (count - 1) * 0.3, 0.86, count * 0.6, 0.04, 0.62)
    for x in (k * 0.6 for k in range(count)):
        for z, tall, depth in [(0.1, 0.57, 0.58), (0.69, 0.16, 0.58), *[(1.45, 0.7, 0.34)] * above]:
            kit.plate(front, x, z, 0.585, tall, depth)
            kit.box("steel", (x, depth + 0.01, z + tall * 0.6), (0.16, 0.02, 0.018))


def risers(kit: Kit, rng: Rng, height: float) -> None:
    """Pipes from floor to ceiling, with the sockets and clips that a column lacks."""
    x = 0.0
    for _ in range(rng.integers(1, 5)):
        radius, pipe = (
            rng.uniform(0.025, 0.085),
            pick(rng, ("grey", "black", "orange", "rust", "aluminium", "white", "red")),
        )
        x, y = x + radius, radius + 0.04
        kit.cylinder(pipe, (x, y, 0), (x, y, height - 0.004), radius)
        for z in spread(rng.uniform(0.3, 0.7), height - 0.5, 1.4):
            kit.cylinder(pipe, (x, y, z), (x, y, z + 0.09), radius * 1.22)
            kit.plate("steel", x, z + 0.12, 2 * radius + 0.03, 0.03, y + radius + 0.006)
        x += radius + rng.uniform(0.05, 0.12)


def rising_duct(kit: Kit, rng: Rng, height: float) -> None:
    """Sheet metal with flanges and a grille, standing off the wall."""
    width, bottom = rng.uniform(0.25, 0.6), pick(rng, (0, 0.3, 0.6))
    round_, y = rng.random() < 0.5, width / 2 + 0.08
    for surface, low, high, size in [
        ("galvanised", bottom, height - 0.004, width),
        *(("steel", z, z + 0.04, width + 0.05) for z in spread(bottom + 0.1, height - 0.3, 0.8)),
    ]:
        if round_:
            kit.cylinder(surface, (0, y, low), (0, y, high), size / 2)
        else:
            kit.box(surface, (0, y, low), (size, size, high - low))
    kit.plate("black", 0, bottom + 0.25, width * 0.55, 0.3, y + width / 2 + 0.01)


def gas_bottles(kit: Kit, rng: Rng, _height: float) -> None:
    tall, radius = pick(rng, ((1.35, 0.115), (0.5, 0.15), (0.5, 0.08)))
    for k in range(rng.integers(1, 4)):
        x, paint = k * (2 * radius + 0.05), pick(rng, ("red", "red", "blue", "grey", "green"))
        kit.cylinder(paint, (x, radius, 0), (x, radius, tall), radius)
        kit.ball(paint, (x, radius, tall), (radius, radius, radius))
        kit.box("black", (x, radius, tall + radius - 0.01), (0.07, 0.05, 0.1))
