"""What light, a lens and a sensor do to a scene."""

import cv2
import numpy as np
from numpy.random import Generator

from phytoflow.store.arrays import Floats, Rgb
from phytoflow.tasks.simulation.canvas import noise, to_bytes


def weather(rgb: Rgb, rng: Generator) -> Rgb:
    """Give flat paint the fine texture of real surfaces."""
    shape = rgb.shape[:2]
    texture = 1 + rng.uniform(0, 0.06) * noise(rng, shape, rng.uniform(1.5, 4))
    texture += rng.uniform(0, 0.07) * noise(rng, shape, rng.uniform(5, 20))
    textured = to_bytes(rgb * texture[..., None])
    # Burnt-out white shows no texture.
    return np.where(rgb == 255, rgb, textured)


def photograph(rgb: Rgb, rng: Generator) -> Rgb:
    """The scene through a random camera: casts, dim light, blur, fringes, noise and JPEG."""
    height, width = rgb.shape[:2]
    image: Floats = rgb.astype(np.float32)
    if rng.random() < 0.4:
        zoom = cv2.getRotationMatrix2D((width / 2, height / 2), 0, 1 + rng.normal(0, 1.5) / width)
        channel = rng.choice([0, 2])
        image[..., channel] = cv2.warpAffine(
            image[..., channel], zoom, (width, height), borderMode=cv2.BORDER_REPLICATE
        )
    image = cv2.GaussianBlur(image, (0, 0), 0.3 + 1.5 * rng.random() ** 3)
    if rng.random() < 0.5:
        light = noise(rng, (height, width), height / rng.uniform(1, 5))
        sunlit = rng.random() < 0.25
        image *= np.exp(rng.uniform(0, 0.35) * np.tanh(light * (8 if sunlit else 1)))[..., None]
    saturation = 0 if rng.random() < 0.03 else rng.uniform(0.65, 1.25)
    mixing = saturation * np.eye(3) + (1 - saturation) / 3
    cast = np.exp(rng.normal(0, rng.choice([0.02, 0.06, 0.18]), (3, 1)) * (saturation > 0))
    exposure = rng.uniform(0.15, 0.6) if rng.random() < 0.25 else rng.uniform(0.75, 1.3)
    image = cv2.transform(image, mixing * cast * exposure) + rng.uniform(-4, 14) * exposure
    grain = noise(rng, (height, width, 3 if saturation else 1), rng.uniform(1, 2.5))
    image += 4 * rng.random() ** 2 * np.sqrt(exposure) * grain.reshape(height, width, -1)
    curve = to_bytes(255 * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.15)) + 0.5)
    photo = cv2.LUT(to_bytes(image), curve)
    if rng.random() < 0.5:
        _, jpeg = cv2.imencode(".jpg", photo, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(55, 96))])
        return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
    return photo
