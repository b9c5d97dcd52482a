"""Pictures of every kind become one kind."""

import struct
import zlib

import pytest
from PIL import Image, ImageCms
from sample_files import colour_of, noise, opened, picture, saved
from workspace_context import context_in, parse_in_this_process, put

from perdure.domain.errors import ToolError
from perdure.toolkit.files.tools import read_file

RED, BLUE, WHITE, GREY = (255, 0, 0), (0, 0, 255), (255, 255, 255), (128, 128, 128)


@pytest.fixture
def read(tmp_path, monkeypatch):
    parse_in_this_process(monkeypatch)
    ctx = context_in(tmp_path)

    def read(content, **arguments):
        put(ctx, "file", content)
        shown = read_file("file", **arguments, ctx=ctx)
        [found] = shown.pictures.values()
        image = opened(found.content)
        assert (image.size, image.get_format_mimetype()) == ((found.width, found.height), found.media_type)
        assert image.format in ("PNG", "JPEG") and image.mode == "RGB" and len(found.content) <= 1_000_000
        assert 32 <= min(image.size) <= max(image.size) <= 1568 and image.width * image.height <= 1_150_000
        return found, shown.text

    return read


def plain(mode, colour, format="PNG", **options):
    return saved(Image.new(mode, (40, 40), colour), format, **options)


@pytest.mark.parametrize(
    ("content", "colour"),
    [
        *((picture(format=format), RED) for format in ("PNG", "JPEG", "GIF", "WEBP", "TIFF", "BMP")),
        (plain("CMYK", (0, 255, 255, 0), "JPEG"), RED),
        (plain("CMYK", (0, 255, 255, 0), "TIFF"), RED),
        (plain("I;16", 32768), GREY),
        (plain("I;16B", 32768, "TIFF"), GREY),
        (plain("F", 0.5, "TIFF"), GREY),
        (plain("LAB", (255, 128, 128), "TIFF"), WHITE),
        (plain("1", 1, "TIFF", compression="group4"), WHITE),
        (plain("RGBA", (0, 0, 0, 0)), WHITE),
        (plain("LA", (0, 128)), GREY),
        (plain("P", 0, "GIF", transparency=0), WHITE),
        (plain("RGB", "red", "JPEG", icc_profile=b"broken"), RED),
    ],
    ids=range(17),
)
def test_the_colour_survives(read, content, colour):
    assert colour_of(read(content)[0].content) == colour


def test_white_drawing_on_nothing_stays_visible(read):
    logo = Image.new("RGBA", (60, 60))
    logo.paste("white", (0, 0, 20, 20))
    image = opened(read(saved(logo))[0].content)
    assert image.getpixel((5, 5)) == WHITE and max(image.getpixel((50, 50))) < 100


@pytest.mark.parametrize(
    ("size", "shown"),
    [((64, 48), (64, 48)), ((4000, 3000), (1238, 928)), ((6000, 600), (1568, 156)), ((1, 1), (32, 32))],
)
def test_it_is_scaled_in_proportion(read, size, shown):
    found, text = read(picture(size=size, format="JPEG"))
    assert (found.width, found.height) == shown
    assert (f"scaled down from {size[0]}x{size[1]}" in text) == (size > shown)


def test_noise_and_a_thin_strip_fit_too(read):
    assert read(noise((1072, 1072)))[0].media_type == "image/jpeg"
    assert read(picture(size=(9000, 2)))[0].width == 1568


def test_a_photo_is_turned_upright_and_loses_its_metadata(read):
    photo, exif = Image.new("RGB", (80, 40), "blue"), Image.Exif()
    photo.paste("red", (0, 0, 40, 40))
    exif.update({0x0112: 6, 0x013B: "Ann Smith"})
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    found, _ = read(saved(photo, "JPEG", exif=exif, comment="Ann Smith", icc_profile=profile))
    image = opened(found.content)
    assert image.size == (40, 80) and image.getpixel((20, 10))[0] > 200
    assert b"Ann Smith" not in found.content and not {"exif", "icc_profile"} & image.info.keys()


def test_a_fax_has_pages_and_gets_its_true_proportions(read):
    first, second = Image.new("1", (200, 100), 1), Image.new("1", (200, 100), 0)
    fax = saved(first, "TIFF", save_all=True, append_images=[second], dpi=(200, 100))
    found, text = read(fax)
    assert (found.width, found.height, colour_of(found.content)) == (200, 200, WHITE) and "page=2" in text
    found, text = read(fax, page=2)
    assert colour_of(found.content) == (0, 0, 0) and "page=3" not in text
    with pytest.raises(ToolError, match="no page 3"):
        read(fax, page=3)


def claiming(width, height):
    header = b"IHDR" + struct.pack(">II", width, height) + picture()[24:29]
    return picture()[:12] + header + struct.pack(">I", zlib.crc32(header)) + picture()[33:]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (claiming(60_000, 60_000), "60000x60000 pixels, and the limit is 120 megapixels"),
        (noise()[:2000], "damaged.*again"),
        (noise()[:10], "damaged"),
        (b"\0\0\0\x18ftypheic" + bytes(20), "HEIC.*JPEG or PNG"),
    ],
    ids=range(4),
)
def test_a_picture_that_cannot_be_shown_names_the_cause(read, content, message):
    with pytest.raises(ToolError, match=message):
        read(content)
