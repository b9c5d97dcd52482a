"""Any picture as a PNG or JPEG of one size that OpenAI, Anthropic and llama.cpp all take."""

import math
from contextlib import suppress
from dataclasses import replace
from io import BytesIO
from typing import Literal, cast

from PIL import Image, ImageCms, ImageOps, ImageStat, UnidentifiedImageError

from .parts import Picture, Unreadable, check_number

MAX_EDGE = 1568
MAX_PIXELS = 1_150_000
MAX_BYTES = 1_000_000
MIN_EDGE = 32
"""Some vision encoders refuse a picture that is smaller than one of their patches."""
MAX_SOURCE_PIXELS = 120_000_000

_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "TIFF", "BMP")

# `convert` has its own limit, which counts a JPEG at the reduced size at which it is decoded.
Image.MAX_IMAGE_PIXELS = None


def largest_scale(width: float, height: float) -> float:
    return min(MAX_EDGE / max(width, height), math.sqrt(MAX_PIXELS / (width * height)))


def convert(content: bytes, frame: int) -> Picture:
    try:
        source = Image.open(BytesIO(content), formats=_FORMATS)
    except UnidentifiedImageError:
        raise Unreadable(
            "is damaged, or its picture is in an unusual format. Ask the user for a PNG or JPEG."
        ) from None
    is_photo = source.format in ("JPEG", "MPO")
    # A phone's JPEG may carry a preview or a depth map, which is no page.
    frames: int = 1 if is_photo else getattr(source, "n_frames", 1)
    check_number(frame, frames, "page")
    source.seek(frame - 1)
    width, height = source.size
    source.draft(None, (MAX_EDGE, MAX_EDGE))
    if source.width * source.height > MAX_SOURCE_PIXELS:
        raise Unreadable(
            f"has {width}x{height} pixels, and the limit is {MAX_SOURCE_PIXELS // 10**6} megapixels. "
            "Ask the user for a smaller copy."
        )
    picture = encode(_as_rgb(ImageOps.exif_transpose(_with_square_pixels(source))), is_photo=is_photo)
    is_smaller = picture.width * picture.height < width * height
    if (picture.width > picture.height) != (width > height):
        width, height = height, width
    return replace(picture, frames=frames, scaled_from=f"{width}x{height}" if is_smaller else "")


def encode(image: Image.Image, *, is_photo: bool = False) -> Picture:
    scale = min(largest_scale(*image.size), max(1, MIN_EDGE / min(image.size)))
    width, height = (max(MIN_EDGE, int(edge * scale + 1e-6)) for edge in image.size)
    image = _resized(image, width, height)
    image.info = {}
    # PNG keeps small print sharp. Even noise fits at the lowest quality of JPEG.
    choices = [("JPEG", 85), ("JPEG", 60), ("JPEG", 30)]
    for format, quality in choices if is_photo else [("PNG", 0), *choices]:
        image.save(file := BytesIO(), format, quality=quality)
        if file.tell() <= MAX_BYTES:
            return Picture(file.getvalue(), f"image/{format.lower()}", width, height)
    raise Unreadable("cannot be made small enough to show. Ask the user for a smaller copy.")


def _resized(image: Image.Image, width: int, height: int) -> Image.Image:
    return image.resize((width, height), Image.Resampling.LANCZOS, reducing_gap=3)  # pyright: ignore[reportUnknownMemberType]


def _with_square_pixels(image: Image.Image) -> Image.Image:
    """A fax has half as many rows in an inch as columns."""
    across, down = map(float, image.info.get("dpi", (1, 1)) if image.format == "TIFF" else (1, 1))
    if image.mode in ("1", "L") and down and 1.5 < across / down < 2.5:
        return _resized(image.convert("L"), image.width, round(image.height * across / down))
    return image


def _as_rgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith(("I", "F")):
        return _as_8_bits(image).convert("RGB")
    if image.has_transparency_data:
        image = _flattened(image.convert("RGBA"))
    if profile or image.mode == "LAB":
        # A profile that is broken or does not fit leaves the colours a little off, which is no reason to fail.
        with suppress(ImageCms.PyCMSError, OSError):
            given = BytesIO(profile) if profile else _profile("LAB")
            image = ImageCms.profileToProfile(image, given, _profile("sRGB"), outputMode="RGB") or image
    return image.convert("RGB")


def _profile(space: Literal["LAB", "sRGB"]) -> ImageCms.ImageCmsProfile:
    return ImageCms.ImageCmsProfile(ImageCms.createProfile(space))  # pyright: ignore[reportUnknownMemberType, reportUnknownArgumentType]


def _as_8_bits(image: Image.Image) -> Image.Image:
    """Pillow's own conversion would cut off every value above 255."""
    numbers = image.convert("I").convert("F") if image.mode.startswith("I") else image
    low, high = cast(tuple[float, float], numbers.getextrema())
    low = min(low, 0)
    # Instruments often use only the lowest 12 of 16 bits, and floats run from 0 to 1.
    high = 65535 if image.mode.startswith("I;16") and high >= 4096 else max(high, 1)
    scale = 255 / (high - low)
    return numbers.point(lambda value: value * scale - low * scale).convert("L")  # pyright: ignore[reportUnknownMemberType]


def _flattened(image: Image.Image) -> Image.Image:
    """On white, unless what is drawn is itself nearly all white."""
    alpha = image.getchannel("A")
    drawn = ImageStat.Stat(image.convert("L"), alpha)
    is_white = bool(drawn.count[0]) and drawn.extrema[0][0] > 200
    flat = Image.new("RGB", image.size, "#404040" if is_white else "white")
    flat.paste(image, mask=alpha)
    return flat
