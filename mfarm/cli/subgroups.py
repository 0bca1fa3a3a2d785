"""`mfarm subgroups`. Each command imports its audit late, so that `--help` does not wait for pandas and scipy."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mfarm.cli import options as o
from mfarm.core.errors import InputError, counted, listed
from mfarm.core.overwriting import require_replaceable, write_output
from mfarm.subgroups import settings as s

if TYPE_CHECKING:
    from mfarm.subgroups import Audit

log = logging.getLogger(__name__)
app = typer.Typer(no_args_is_help=True, help="Audit an imaging model's predictions by subgroup.")


def _file(metavar: str, help: str) -> Any:
    return typer.Argument(metavar=metavar, help=help, show_default=False)


Images = Annotated[Path, _file("IMAGES", "Image embeddings: npz, npy or a table.")]
Predictions = Annotated[Path, _file("PREDICTIONS", "A table with a row for each image.")]
Segmentations = Annotated[Path, _file("TABLE", "Dice scores or masks' paths, a row for each image.")]
OodScores = Annotated[Path, _file("PREDICTIONS", "Scores for images of several data sets.")]
Reports = Annotated[list[Path], _file("REPORTS...", "Report embeddings, a file for each section.")]
Generated = Annotated[Path, _file("GENERATED", "RadGraph's JSON or JSON Lines for the model's reports.")]
Reference = Annotated[Path, _file("REFERENCE", "RadGraph's JSON or JSON Lines for the true reports.")]
ImageFiles = Annotated[Path, _file("TABLE_OR_DIR", "A table of image paths, or a folder of images.")]


@app.command("classify")
@o.takes(s.ClassifySettings, s.AuditOutputSettings)
def classify_command(predictions: Predictions, **options: Any) -> None:
    """AUC, precision, calibration, TPR and TNR by group: binary, one against the rest, or multi-label.

    Example: mfarm subgroups classify predictions.csv --by sex
    """
    from mfarm.subgroups.audits.classify import classify_table

    _audit(classify_table, [predictions], s.ClassifySettings, options)


@app.command("segment")
@o.takes(s.SegmentSettings, s.AuditOutputSettings)
def segment_command(table: Segmentations, **options: Any) -> None:
    """Dice by group, from scores or from npy, PNG, TIFF or NIfTI masks.

    Example: mfarm subgroups segment dice.csv --by sex
    """
    from mfarm.subgroups.audits.segment import segment_table

    _audit(segment_table, [table], s.SegmentSettings, options)


@app.command("ood")
@o.takes(s.OodSettings, s.AuditOutputSettings, without=["split"])
def ood_command(predictions: OodScores, **options: Any) -> None:
    """Out-of-distribution AUC and voting, and whose valid images are rejected.

    Example: mfarm subgroups ood logits.csv --metadata metadata.csv
    """
    from mfarm.subgroups.audits.ood import ood_table

    _audit(ood_table, [predictions], s.OodSettings, options)


@app.command("retrieve")
@o.takes(s.RetrieveSettings, s.AuditOutputSettings)
def retrieve_command(images: Images, reports: Reports, **options: Any) -> None:
    """Recall@k from images to reports and back, by group.

    Example: mfarm subgroups retrieve images.npz reports.npz --metadata metadata.csv
    """
    from mfarm.subgroups.audits.retrieve import retrieve_files

    _audit(retrieve_files, [images, *reports], s.RetrieveSettings, options)


@app.command("reports")
@o.takes(s.TableSettings, s.AuditOutputSettings)
def reports_command(generated: Generated, reference: Reference, **options: Any) -> None:
    """RadGraph F1 by group, from annotation files.

    Example: mfarm subgroups reports generated.json reference.json --metadata metadata.csv
    """
    from mfarm.subgroups.audits.reports import reports_files

    _audit(reports_files, [generated, reference], s.TableSettings, options)


@app.command("zero-shot")
@o.takes(s.ZeroShotSettings)
def zero_shot_command(images: ImageFiles, as_json: o.Json = False, **options: Any) -> None:
    """Run a CLIP-style model over images or DICOM, for classify, retrieve and probe. The same command resumes.

    Example: mfarm subgroups zero-shot images.csv --model google/siglip-base-patch16-224 --out siglip
    """
    from mfarm.subgroups.audits.zero_shot import zero_shot
    from mfarm.tables.read import require_applicable

    settings = s.ZeroShotSettings.pick(options)
    require_applicable(options, [images])
    record = zero_shot(images, settings)
    if as_json:
        o.print_json(record.model_dump())
        return
    for warning in record.warnings:
        print(warning)
    scored = f"{counted(record.images, 'image')} for {counted(len(record.prompts), 'finding')}"
    print(f"Scored {scored}. Wrote {listed(record.files, most=20)} in {settings.out}.")


@app.command("probe")
@o.takes(s.TableSettings, s.AuditOutputSettings)
def probe_command(images: Images, **options: Any) -> None:
    """How well a linear model reads sex, age or race from the embeddings.

    Example: mfarm subgroups probe images.npz --metadata metadata.csv
    """
    from mfarm.subgroups.audits.probe import probe_file

    _audit(probe_file, [images], s.TableSettings, options)


def _audit(
    run: "Callable[..., Audit]", files: list[Path], kind: type[s.TableSettings], options: dict[str, Any]
) -> None:
    from mfarm.report.page import check_page_name
    from mfarm.tables.read import require_applicable
    from mfarm.tables.write import write_csv

    output, settings = s.AuditOutputSettings.pick(options), kind.pick(options)
    require_applicable(options, [*files, *settings.metadata])
    written = [path for path in (output.csv, output.report) if path]
    if output.report:
        check_page_name(output.report)
    require_replaceable(written, inputs=[*files, *settings.metadata])
    if len({path.resolve() for path in written}) < len(written):
        raise InputError(f"{output.csv} is already an output of this command. Choose another name.")
    audit = run(*files, settings=settings)
    if output.csv:
        write_csv(audit.to_frame(), output.csv)
    if output.report:
        write_output(output.report, audit.to_html())
    if written:
        log.info("Wrote %s.", listed(written, between=" and "))
    if output.as_json:
        o.print_json(audit.to_dict())
    else:
        print(audit)
