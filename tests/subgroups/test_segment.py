from pathlib import Path

import nibabel
import numpy as np
import pytest
from PIL import Image
from support.imaging import only, square, values, warned

from mfarm import InputError, subgroups

TRUE, PREDICTED = square(8), square(8, offset=2)  # Dice 0.75


def palette(mask, path):
    image = Image.fromarray(mask).convert("P")
    image.putpalette([255, 255, 255, 0, 0, 0])  # white is the background
    image.save(path)


WRITERS = {
    "a.npy": lambda mask, path: np.save(path, mask),
    "soft.npy": lambda mask, path: np.save(path, 0.2 + 0.6 * mask[None]),
    "a.npz": lambda mask, path: np.savez_compressed(path, mask),
    "a.png": lambda mask, path: Image.fromarray(255 * mask).save(path),
    "deep.png": lambda mask, path: Image.fromarray(mask.astype(np.uint16) * 65535).save(path),
    "red.png": lambda mask, path: Image.fromarray(
        np.dstack([255 * mask, 0 * mask, 0 * mask, 255 + 0 * mask])
    ).save(path),
    "alpha.png": lambda mask, path: Image.fromarray(np.dstack([0 * mask, 255 * mask])).save(path),
    "palette.png": palette,
    "a.tif": lambda mask, path: Image.fromarray(mask.astype(np.float32)).save(path),
    "big.nii": lambda mask, path: nibabel.save(
        nibabel.Nifti1Image(mask, np.eye(4), nibabel.Nifti1Header(endianness=">"), dtype="int16"), path
    ),
    "a.nii.gz": lambda mask, path: nibabel.save(nibabel.Nifti1Image(mask[..., None], np.eye(4)), path),
}


def dice(predicted, true, **options):
    data = subgroups.evaluate_segmentation(
        ["F"], pred_masks=[predicted], true_masks=[true], resamples=0, **options
    ).to_dict()
    return values(only(data)["overall"])["dice"], warned(data).keys() - {"one_group"}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_dice(tmp_path, name):
    WRITERS[name](PREDICTED, tmp_path / name)
    assert dice(tmp_path / name, TRUE) == (0.75, set())


def test_every_page_of_a_tiff_counts(tmp_path):
    Image.fromarray(TRUE).save(tmp_path / "a.tiff", save_all=True, append_images=[Image.fromarray(PREDICTED)])
    assert dice(tmp_path / "a.tiff", np.stack([TRUE, TRUE])) == (0.875, set())


def test_nifti_files_are_turned_to_match(tmp_path):
    true = nibabel.Nifti1Image(np.dstack([TRUE, PREDICTED]), np.eye(4))
    nibabel.save(true, tmp_path / "true.nii")
    nibabel.save(true.as_reoriented([[1, -1], [0, 1], [2, -1]]), tmp_path / "turned.nii")
    nibabel.save(nibabel.Nifti1Image(true.dataobj, np.diag([2, 2, 2, 1])), tmp_path / "other.nii")
    assert dice(tmp_path / "turned.nii", tmp_path / "true.nii") == (1, set())
    assert dice(tmp_path / "other.nii", tmp_path / "true.nii") == (1, {"mask_geometry"})


def test_classes_and_grey_levels():
    organs = TRUE + 2 * square(4, offset=10)
    assert dice(TRUE, organs) == (2 * 64 / 144, {"several_classes"})
    assert dice(organs, TRUE, mask_label=1) == (1, set())
    assert dice(organs, organs, mask_label=1, mask_threshold=0.5) == (1, set())
    assert "empty_references" in dice(TRUE, 255 * TRUE, mask_label=1)[1]
    blurred = 200 * PREDICTED + np.arange(256).reshape(16, 16) % 50
    assert dice(blurred, TRUE, mask_threshold=128) == (0.75, set())
    assert dice(4.0 * PREDICTED - 2, TRUE, mask_threshold=0) == (0.75, set())
    for mask in (blurred, 4.0 * PREDICTED - 2, np.where(PREDICTED, 1, np.nan)):
        with pytest.raises(InputError, match="--mask-threshold"):
            dice(mask, TRUE)
    with pytest.raises(InputError, match="No mask has the value 7"):
        dice(organs, organs, mask_label=7)


def test_a_background_channel_is_no_match():
    soft, hot = np.stack([0.8 - 0.6 * PREDICTED, 0.2 + 0.6 * PREDICTED]), np.dstack([1 - TRUE, TRUE])
    for options in ({}, {"mask_label": 1}, {"mask_threshold": 0.3}):
        assert dice(soft, hot, **options) == dice(soft, TRUE, **options) == (0.75, {"mask_channels"})


def test_masks_that_look_like_a_mistake_are_named():
    assert dice(1 - np.roll(TRUE, (4, 4), (0, 1)), TRUE)[1] == {"inverted_masks"}
    assert dice(0.9 * PREDICTED, TRUE, mask_threshold=128) == (0, {"empty_predictions", "inert_model"})


def test_a_folder_for_each_case_goes_by_id(cli):
    for name in ("a/seg", "b/seg", "model/a", "model/b", "model/seg"):
        Path(name).parent.mkdir(exist_ok=True)
        np.save(name, PREDICTED if name == "model/seg" else TRUE)
    Path("t.csv").write_text("id,sex,mask\na,F,a/seg.npy\nb,M,b/seg.npy\n")
    data = cli("subgroups", "segment", "t.csv", "--predicted", "model", "--json").json
    assert values(only(data)["overall"]) == {"dice": 1}


def test_colours_are_classes(tmp_path):
    Image.fromarray(255 * np.dstack([TRUE, square(4, offset=10), 0 * TRUE])).save(tmp_path / "a.png")
    assert dice(tmp_path / "a.png", TRUE) == (2 * 64 / 144, {"several_classes"})


def test_a_folder_never_supplies_another_rows_mask(cli):
    for folder in ("true", "model"):
        Path(folder).mkdir()
    for row in range(4):
        np.save(f"true/{row}", square(4 + row))
        np.save(f"model/{row + 1}", square(4 + row))
    Path("t.csv").write_text("id,sex,mask\n" + "".join(f"{row + 1},F,true/{row}.npy\n" for row in range(4)))
    command = "subgroups", "segment", "t.csv", "--predicted", "model", "--json"
    assert values(only(cli(*command).json)["overall"]) == {"dice": 1}
    Path("model/4.npy").unlink()
    assert "by id or by reference" in cli(*command).err


def test_bad_masks_are_counted_and_named(cli):
    names = ["good", "also", "empty", "small", "broken", "absent", "pickled"]
    for folder in ("true", "model"):
        Path(folder).mkdir()
    for name in names:
        np.save(f"true/{name}.npy", TRUE * (name != "empty"))
    for name, mask in {"good": PREDICTED, "also": TRUE, "empty": 0 * TRUE, "small": TRUE[:8]}.items():
        Image.fromarray(mask).save(f"model/{name}.png")
    Path("model/broken.png").write_bytes(Path("model/good.png").read_bytes()[:50])
    np.save("model/pickled.npy", np.array([{}]))
    Path("t.csv").write_text(
        "id,sex,mask\n" + "".join(f"{n},{'FM'[at % 2]},true/{n}.npy\n" for at, n in enumerate(names))
    )
    data = cli("subgroups", "segment", "t.csv", "--predicted", "model", "--json").json
    assert (only(data)["overall"]["n"], values(only(data)["overall"])) == (
        3,
        {"dice": pytest.approx(2.75 / 3)},
    )
    assert [warned(data)["mask_shapes"][key] for key in ("ids", "reasons")] == [
        ["small"],
        ["(8, 16) against (16, 16)"],
    ]
    assert warned(data)["unreadable_masks"]["ids"] == [
        "broken",
        "absent",
        "pickled",
    ]
    assert warned(data)["empty_masks"]["ids"] == ["empty"]
    assert "same files" in cli("subgroups", "segment", "t.csv", "--predicted", "true").err


def test_scores_from_a_table(cli):
    Path("t.csv").write_text("id,sex,Dice\na,F,0.5\nb,F,70%\nc,M,1\nd,M,\n")
    data = cli("subgroups", "segment", "t.csv", "--json").json
    compared = only(data)["attributes"]["sex"]
    assert compared["gaps"]["dice"]["value"] == pytest.approx(0.4)
    assert compared["summary"]["equity_scaled_dice"]["value"] == pytest.approx(2.2 / 3 / 1.2)
    assert warned(data)["missing_scores"]["ids"] == ["d"]
    Path("t.csv").write_text("id,sex,dice\na,F,0.5\nb,M,1.01\n")
    assert "row 3, column 'dice': '1.01' is not between 0 and 1" in cli("subgroups", "segment", "t.csv").err
