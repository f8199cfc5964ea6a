"""Writes small pictures and scene sets for tests, by Pillow alone."""

import io

import numpy as np
from PIL import ExifTags, Image

HEIGHT, WIDTH = 48, 64


def encoded(picture, format="PNG", orientation=None, **options):
    """An array or a Pillow image as the bytes of a file."""
    image = picture if isinstance(picture, Image.Image) else Image.fromarray(picture)
    if orientation:
        options["exif"] = Image.Exif()
        options["exif"][ExifTags.Base.Orientation] = orientation
    written = io.BytesIO()
    image.save(written, format, **options)
    return written.getvalue()


def as_file(picture, *arguments, **options):
    return io.BytesIO(encoded(picture, *arguments, **options))


def with_palette(indices, colours):
    image = Image.fromarray(indices.astype(np.uint8))
    image.putpalette(np.ravel(colours).tolist())
    return image


def write(folder, files):
    """`files` maps each path to text, bytes, or a picture that is saved as PNG."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            content = content.encode()
        path.write_bytes(content if isinstance(content, bytes) else encoded(content))
    return folder


def object_mask():
    """Off centre and L-shaped, so that no turn or flip leaves it in place."""
    mask = np.zeros((HEIGHT, WIDTH), bool)
    mask[8:22, 10:20] = mask[16:22, 10:29] = True
    return mask


def photo():
    return np.where(object_mask()[..., None], (220, 40, 30), (60, 90, 120)).astype(np.uint8)


def millimetres():
    """The object at 1.2 m, before a wall at 3 m."""
    return np.where(object_mask(), 1200, 3000).astype(np.uint16)


def scene(name):
    return {
        f"rgb/{name}.png": photo(),
        f"depth/{name}.png": millimetres(),
        f"gt/{name}.png": object_mask(),
    }
