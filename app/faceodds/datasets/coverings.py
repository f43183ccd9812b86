"""Sunglasses, masks, hats and shadows, each drawn in a random style."""

import numpy as np

from faceodds.datasets.canvas import Canvas, Colour
from faceodds.faces.face import Points


def draw_sunglasses(canvas: Canvas, style: np.random.Generator) -> None:
    radii = style.uniform((12, 7), (20, 15))
    squareness, drop = style.uniform(1.7, 5), style.uniform(-1, 4)
    tint = _colour(style, 0, 110 if style.random() < 0.25 else 45)
    opacity = min(style.uniform(0.8, 1.2), 1)
    frame, rim = _colour(style, 0, 220 if style.random() < 0.3 else 40), style.uniform(0.8, 3)
    gleam, gleam_at = max(style.uniform(-0.4, 0.5), 0), style.uniform(-0.5, 0.5, 2)
    eyes = canvas.landmarks[:2] + np.array([(-1, drop), (1, drop)])
    canvas.stroke(eyes - (0, radii[1] / 2), frame, rim, opacity)
    for eye, side in zip(eyes, (-1, 1), strict=True):
        lens = _oval(eye, radii, squareness)
        temple = np.array([(side * radii[0], -radii[1] / 2), (side * 24, -radii[1] / 2 - 1)])
        canvas.stroke(eye + temple, frame, rim)
        canvas.fill(lens, tint, opacity)
        canvas.fill(_oval(eye + gleam_at * radii, radii / 3), (255, 255, 255), gleam, blur=1.5)
        canvas.stroke(lens, frame, rim)


def draw_mask(canvas: Canvas, style: np.random.Generator) -> None:
    cloth = _colour(style, *((150, 255) if style.random() < 0.6 else (0, 140)))
    bridge, cheeks = style.uniform(58, 67), style.uniform(65, 74)
    half, chin, squareness = style.uniform(35, 43), style.uniform(114, 124), style.uniform(2, 3)
    middle = (canvas.landmarks[2, 0] + 2 * 56) / 3
    jaw = _oval(np.array([middle, cheeks]), np.array([half, chin - cheeks]), squareness)
    jaw = jaw[: len(jaw) // 2 + 1]
    top = [(middle - 13, (bridge + cheeks) / 2), (canvas.landmarks[2, 0], bridge)]
    _fill_with_cloth(canvas, np.vstack([jaw, top, (middle + 13, top[0][1])]), cloth, style)
    shade = style.uniform(0, 0.3)
    for height in np.linspace(cheeks + 4, chin - 10, style.integers(2, 6))[1:]:
        pleat = np.array([(-0.7 * half, -2), (0, 1), (0.7 * half, -2)]) + np.array([middle, height])
        canvas.stroke(pleat, (0, 0, 0), 1.2, shade)
    for side in (-1, 1):
        strap = np.array([(middle + side * half, cheeks), (middle + side * (half + 6), 56)])
        canvas.stroke(strap, cloth, 1.2)


def draw_hat(canvas: Canvas, style: np.random.Generator) -> None:
    cloth = _colour(style, 0, 230 if style.random() < 0.5 else 80)
    edge, half = style.uniform(30, 45), style.uniform(42, 50)
    crown = _oval(np.array([56, edge]), np.array([half, edge + 22]), style.uniform(2, 4))
    brim = style.uniform((half, 2), (half + 22, 9))
    shadow = _oval(np.array([56, edge]), np.array([half - 6, style.uniform(8, 24)]))
    canvas.fill(shadow, (0, 0, 0), max(style.uniform(-0.2, 0.6), 0), blur=4)
    _fill_with_cloth(canvas, crown[len(crown) // 2 :], cloth, style)
    red, green, blue = (round(level * 0.75) for level in cloth)
    if style.random() < 0.6:
        canvas.fill(_oval(np.array([56, edge + 2 - brim[1]]), brim), (red, green, blue))


def draw_side_light(canvas: Canvas, style: np.random.Generator) -> None:
    """One half of the face in shadow, from the ridge of the nose."""
    side, shift = style.choice((-1, 1)), style.uniform(-4, 10)
    ridge = np.array([(56, -80), (56, 48), canvas.landmarks[2], (56, 92), (56, 200)])
    far = np.array([(56 + 200 * side, 200), (56 + 200 * side, -80)])
    shadow = np.vstack([ridge + np.array([side * shift, 0]), far])
    canvas.fill(shadow, (0, 0, 0), style.uniform(0.6, 0.95), blur=style.uniform(2, 10))


def _fill_with_cloth(
    canvas: Canvas, outline: Points, colour: Colour, style: np.random.Generator
) -> None:
    """Plain, or with a print of lines that run from edge to edge."""
    canvas.fill(outline, colour)
    ink, width = _colour(style, 0, 255), style.uniform(1, 3)
    for _ in range(style.integers(-8, 10)):
        canvas.stroke(style.choice(outline, 2), ink, width)


def _oval(centre: Points, radii: Points, squareness: float = 2) -> Points:
    """A closed superellipse, clockwise from its right."""
    angles = np.linspace(0, 2 * np.pi, 41)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    return np.asarray(centre + radii * np.sign(circle) * np.abs(circle) ** (2 / squareness))


def _colour(style: np.random.Generator, darkest: int, lightest: int) -> Colour:
    level = style.uniform(darkest, lightest)
    red, green, blue = (level * style.uniform(0.6, 1.2, 3)).clip(0, 255).astype(int).tolist()
    return red, green, blue
