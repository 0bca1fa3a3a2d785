import pytest
from support.imaging import cohort, only, save_manual_files
from support.plots import measure

from mfarm import subgroups

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.mark.parametrize("width", [1100, 390])
def test_groups_are_drawn_where_the_axis_says(show, width):
    table = cohort()
    audit = subgroups.evaluate(table.label, table.prob, {HOSTILE: table.sex.replace("F", HOSTILE)})
    page, groups = show(audit.to_html(), width), only(audit.to_dict())["attributes"][HOSTILE]["groups"]
    for panel, metric in zip(page.locator("#groups .panel").all(), ("auc", "tpr", "tnr"), strict=True):
        rows, _, at = measure(panel)
        for name in (HOSTILE, "M"):
            figure = groups[name]["metrics"][metric]
            assert [rows[name]["mark"], *rows[name]["range"]] == [
                at(figure[key]) for key in ("value", "low", "high")
            ]
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_every_command_has_a_page(cli, show, tmp_path):
    save_manual_files(tmp_path)
    for words in (
        "classify preds.csv.gz",
        "segment dice.csv",
        "ood logits.csv.gz",
        "retrieve images.npz findings.npz",
        "reports generated.json reference.json",
        "probe images.npz",
    ):
        data = cli(
            "subgroups", *words.split(), "--metadata", "metadata.csv.gz", "--report", "r.html", "--json"
        ).json
        page = show((tmp_path / "r.html").read_text(encoding="utf-8"))
        assert page.locator("#verdict h2").inner_text() == data["verdict"]["headline"]
        text = page.locator("main").text_content()
        for result in data["results"].values():
            assert all(f"{figure['value']:.3f}" in text for figure in result["overall"]["metrics"].values())
