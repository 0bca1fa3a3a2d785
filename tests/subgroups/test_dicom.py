"""Each file is made from a picture by DICOM's formulas run backwards, so the reader must give that picture."""

import io
import logging
from pathlib import Path

import numpy as np
import pydicom
import pytest
from PIL import Image
from pydicom import Dataset, pixels
from support.imaging import SECRET, dicom

from mfarm.subgroups.inputs.images import read_image
from mfarm.subgroups.inputs.shades import UnreadableImageError

BUNDLED = (
    Path(pydicom.__file__).parent / "data" / "test_files"
)  # its own look-up would download what is absent
PICTURE = np.random.default_rng(0).integers(20, 230, size=(24, 32))  # so that a stretch would show


def shown(data):
    return np.asarray(read_image(data)[0]).astype(int)


def table(entries, first, bits):
    item = Dataset()
    item.add_new("LUTDescriptor", "US", [len(entries), first, bits])
    item.add_new("LUTData", "OW", np.asarray(entries, dtype="<u2").tobytes())
    return [item]


def u16(values):
    return np.round(values).astype(np.uint16)


WINDOW = {"WindowCenter": 1510.5, "WindowWidth": 1021}  # from 1,000 to 2,020
WRITERS = {
    "8 bits": lambda p: dicom(p.astype(np.uint8)),
    "window": lambda p: dicom(u16(1000 + 4 * p), bits=12, **WINDOW),
    "first window": lambda p: dicom(u16(1000 + 4 * p), WindowCenter=[1510.5, 9], WindowWidth=[1021, 9]),
    "sigmoid": lambda p: dicom(
        u16(30000 - 1000 * np.log(255 / p.clip(0.2, 254.8) - 1)),
        WindowCenter=30000,
        WindowWidth=4000,
        VOILUTFunction="SIGMOID",
    ),
    "signed rescale": lambda p: dicom(
        (2 * p - 300).astype(np.int16), RescaleSlope=2, RescaleIntercept=1600, **WINDOW
    ),
    "falling rescale": lambda p: dicom(u16(255 - p), RescaleSlope=-4, RescaleIntercept=2020, **WINDOW),
    "modality LUT": lambda p: dicom(
        u16(p + 7), ModalityLUTSequence=table(1000 + 4 * np.arange(256), 7, 16), **WINDOW
    ),
    "VOI LUT before window": lambda p: dicom(
        u16(p + 500), VOILUTSequence=table(4095 * np.arange(256) // 255, 500, 12), **WINDOW
    ),
    "long 8-bit VOI LUT": lambda p: dicom(u16(16 * p), VOILUTSequence=table(np.arange(4096) // 16, 0, 8)),
    "MONOCHROME1": lambda p: dicom(u16(2020 - 4 * p), "MONOCHROME1", **WINDOW),
    "MONOCHROME1 in 8 bits": lambda p: dicom((255 - p).astype(np.uint8), "MONOCHROME1"),
    "inverted in both tags": lambda p: dicom(
        u16(2020 - 4 * p), "MONOCHROME1", PresentationLUTShape="INVERSE", **WINDOW
    ),
    "presentation LUT": lambda p: dicom(
        (255 - p).astype(np.uint8), PresentationLUTSequence=table(4095 - np.arange(4096), 0, 12)
    ),
    "RGB": lambda p: dicom(np.dstack([p] * 3).astype(np.uint8), "RGB"),
    "YBR": lambda p: dicom(np.dstack([p, 0 * p + 128, 0 * p + 128]).astype(np.uint8), "YBR_FULL"),
}


@pytest.mark.parametrize("kind", WRITERS)
def test_a_file_gives_the_picture_that_it_was_made_from(kind):
    image, remarks = read_image(WRITERS[kind](PICTURE))
    assert np.array_equal(image, np.dstack([PICTURE] * 3)) and not remarks


def test_so_do_real_x_rays(shared_data):
    paths = sorted((shared_data / "nih-images" / "images").iterdir())
    for path, write in zip(paths, WRITERS.values(), strict=False):
        picture = np.asarray(Image.open(path).convert("L")).astype(int)
        assert np.array_equal(shown(write(picture))[..., 0], picture)


@pytest.mark.parametrize(
    "window", [{}, {"WindowCenter": 0, "WindowWidth": 0}, {"WindowCenter": None, "WindowWidth": None}]
)
def test_with_no_window_the_range_is_stretched_and_that_is_said(window):
    image, remarks = read_image(dicom(u16([[100, 300], [1100, 1100]]), "MONOCHROME1", **window))
    assert (np.asarray(image)[..., 0].tolist(), remarks) == ([[255, 204], [0, 0]], {"stretched_images"})


@pytest.mark.parametrize(("kind", "shape"), [("MONOCHROME2", "INVERSE"), ("MONOCHROME1", "IDENTITY")])
def test_tags_that_disagree_invert_and_that_is_said(kind, shape):
    image, remarks = read_image(dicom((255 - PICTURE).astype(np.uint8), kind, PresentationLUTShape=shape))
    assert np.array_equal(np.asarray(image)[..., 0], PICTURE) and remarks == {"doubtful_inversion"}


@pytest.mark.parametrize("name", ["", "_RLE", "_bigendian", "_implicit", "_jp2klossless", "_padded"])
def test_pydicoms_mr_image_is_the_same_in_each_encoding(name):
    stored = np.frombuffer(pydicom.dcmread(BUNDLED / "MR_small.dcm").PixelData, "<i2").reshape(64, 64)
    expected = (255 * ((stored - 599.5) / 1599 + 0.5).clip(0, 1)).round()  # its window is 600, 1,600 wide
    assert np.array_equal(shown((BUNDLED / f"MR_small{name}.dcm").read_bytes())[..., 0], expected)


def test_a_file_with_no_header_reads_as_one_with():
    data = (BUNDLED / "MR_small_implicit.dcm").read_bytes()
    start = 144 + int.from_bytes(data[140:144], "little")
    assert np.array_equal(shown(data[start:]), shown(data))


@pytest.mark.parametrize("name", ["rle", "rle_16bit", "jpeg_dcmtk", "gdcm_KY"])
def test_pydicoms_colour_bars_are_red_green_and_blue(name):
    bars = shown((BUNDLED / f"SC_rgb_{name}.dcm").read_bytes())[[5, 25, 45], 50]
    assert bars == pytest.approx(255 * np.eye(3), abs=6)


def test_a_palette_gives_its_colours():
    scan = pydicom.dcmread(path := BUNDLED / "examples_palette.dcm")
    red = np.frombuffer(scan.RedPaletteColorLookupTableData, "<u2")[scan.pixel_array]
    assert np.array_equal(shown(path.read_bytes())[..., 0], (red / 257).round())


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("SC_rgb_rle_2frame", "multi-frame DICOM of 2 frames"),
        ("rtdose", "multi-frame DICOM of 15 frames"),
        ("test-SR", "no image"),
        ("MR_truncated", "cut off"),
        ("MR_small_jpeg_ls_lossless", "no installed decoder reads this JPEG-LS.*pip install"),
    ],
)
def test_what_cannot_be_read_names_its_cause(name, cause):
    if "decoder" in cause and pixels.get_decoder(pydicom.uid.JPEGLSLossless).is_available:
        pytest.skip("a decoder is installed")
    with pytest.raises(UnreadableImageError, match=cause):
        read_image((BUNDLED / f"{name}.dcm").read_bytes())


def test_a_window_that_hides_the_picture_is_refused():
    with pytest.raises(UnreadableImageError, match="one flat shade"):
        read_image(dicom(u16(PICTURE), **WINDOW))


@pytest.mark.parametrize("value", [b"1510.5", b"MONOCHROME2 ", b"ISO_IR 100"])
def test_a_name_in_the_wrong_tag_reaches_no_message(value, caplog, recwarn):
    data = dicom(u16(1000 + 4 * PICTURE), SpecificCharacterSet="ISO_IR 100", **WINDOW)
    caplog.set_level(logging.DEBUG)
    try:
        said = str(read_image(data.replace(value, SECRET.encode().ljust(len(value)))))
    except UnreadableImageError as error:
        said = f"{error} {error.__cause__}"
    assert value in data and SECRET not in said + caplog.text + str([each.message for each in recwarn])


@pytest.mark.parametrize("name", ["empty-rescale", "modlut12", "padding"])
def test_a_stored_file_reads_as_its_png(name):
    path = Path(__file__).parents[1] / "data" / "dicom" / f"{name}.dcm"
    assert np.array_equal(shown(path.read_bytes()), shown(path.with_suffix(".png").read_bytes()))


def packed_table(entries):
    (item,) = table(entries, 0, 8)
    item.LUTData = np.asarray(entries, dtype=np.uint8).tobytes()
    return [item]


def listed_table(entries, first):
    (item,) = table(entries, first, 14)
    item.add_new("LUTData", "US", [int(entry) for entry in entries])
    return [item]


RAMP = 1000 + 4 * np.arange(256)
UNUSUAL = {
    "empty slope": (u16(4 * PICTURE), {"RescaleSlope": None, "RescaleIntercept": 1000}),
    "no slope": (u16(4 * PICTURE), {"RescaleIntercept": 1000}),
    "no intercept": (u16(250 + PICTURE), {"RescaleSlope": 4}),
    "empty modality LUT": (u16(RAMP[PICTURE]), {"ModalityLUTSequence": [Dataset()]}),
    "14 bits, as a list": (u16(PICTURE + 7), {"ModalityLUTSequence": listed_table(RAMP, 7)}),
    "signed, from -100": (np.int16(PICTURE - 100), {"ModalityLUTSequence": table(RAMP, 2**16 - 100, 11)}),
    "a LUT and a rescale": (
        u16(PICTURE),
        {"ModalityLUTSequence": table(RAMP, 0, 12), "RescaleSlope": 3, "RescaleIntercept": 0},
    ),
    "packed bytes": (u16(255 - PICTURE), {"VOILUTSequence": packed_table(255 - np.arange(256))}),
    "VOI LUT from -100": (
        u16(PICTURE),
        {
            "RescaleSlope": 1,
            "RescaleIntercept": -100,
            "VOILUTSequence": table(np.arange(256), 2**16 - 100, 8),
        },
    ),
    "second window": (u16(RAMP[PICTURE]), {"WindowCenter": [0, 1510.5], "WindowWidth": [0, 1021]}),
    "narrow exact window": (
        u16(PICTURE),
        {"RescaleSlope": 0.002, "WindowCenter": 0.255, "WindowWidth": 0.51, "VOILUTFunction": "LINEAR_EXACT"},
    ),
}


@pytest.mark.parametrize("kind", UNUSUAL)
def test_unusual_tags_give_the_picture_too(kind):
    stored, tags = UNUSUAL[kind]
    image, remarks = read_image(dicom(stored, **WINDOW | tags))
    assert np.array_equal(np.asarray(image)[..., 0], PICTURE) and not remarks


@pytest.mark.parametrize("function", ["LINEAR", "LINEAR_EXACT", "SIGMOID"])
def test_pydicoms_ct_image_is_shown_as_pydicom_would(function):
    scan, file = pydicom.dcmread(BUNDLED / "CT_small.dcm"), io.BytesIO()
    scan.update({"WindowCenter": [40, -600], "WindowWidth": [400, 1500], "VOILUTFunction": function})
    scan.save_as(file)
    black, white = pixels.apply_windowing(np.array([-np.inf, np.inf]), scan)
    windowed = pixels.apply_windowing(pixels.apply_modality_lut(scan.pixel_array, scan), scan)
    assert np.abs(shown(file.getvalue())[..., 0] - 255 * (windowed - black) / (white - black)).max() < 0.501


@pytest.mark.parametrize("width", [0.5, -40, [0, 0]])
def test_a_window_that_the_standard_forbids_is_no_window(width):
    image, remarks = read_image(dicom(u16([[100, 300], [1100, 1100]]), WindowCenter=500, WindowWidth=width))
    assert (np.asarray(image)[..., 0].tolist(), remarks) == ([[0, 51], [255, 255]], {"stretched_images"})


@pytest.mark.parametrize(
    ("dtype", "kind", "fill", "tags"),
    [
        (np.uint16, "MONOCHROME2", [4095, 4095], {"Value": ("US", 4095)}),
        (np.uint16, "MONOCHROME1", [4000, 4095], {"Value": ("US", 4095), "RangeLimit": ("US", 4000)}),
        (np.int16, "MONOCHROME2", [-2000, -1500], {"Value": ("SS", -2048), "RangeLimit": ("SS", -1500)}),
        (np.int16, "MONOCHROME1", [-2000, -2000], {"Value": ("US", 2**16 - 2000)}),
    ],
)
def test_padding_is_black_and_sets_no_range(dtype, kind, fill, tags):
    scan = pydicom.dcmread(
        io.BytesIO(dicom(dtype([[100, 300, 1100], [*fill, 300]]), kind, RescaleIntercept=-1024))
    )
    for name, (representation, value) in tags.items():
        scan.add_new(f"PixelPadding{name}", representation, value)
    scan.save_as(file := io.BytesIO())
    expected = [[0, 51, 255], [0, 0, 51]] if kind == "MONOCHROME2" else [[255, 204, 0], [0, 0, 204]]
    assert shown(file.getvalue())[..., 0].tolist() == expected


@pytest.mark.parametrize(
    ("stored", "tags", "cause"),
    [
        (PICTURE, {"RescaleSlope": 0, "RescaleIntercept": 0}, "slope is 0"),
        (PICTURE, WINDOW | {"VOILUTFunction": "GAMMA"}, "standard does not define"),
        (0 * PICTURE + 9, {"PixelPaddingValue": 9}, "only padding"),
    ],
)
def test_tags_that_leave_no_picture_are_named(stored, tags, cause):
    with pytest.raises(UnreadableImageError, match=cause):
        read_image(dicom(u16(stored), **tags))
