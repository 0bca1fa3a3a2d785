"""`mfarm cases`: getting, checking and exporting case files."""

import logging
import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from mfarm.cases.sources.mimic.settings import BuildSettings
from mfarm.cli import options as o
from mfarm.core.errors import InputError, counted, unknown
from mfarm.core.process import held_notices
from mfarm.core.version import FORMAT
from mfarm.runs.settings import CaseFileSettings, PromptSettings

# An option takes one value, so the further folders of `--mimic A B` arrive as arguments.
MoreFolders = Annotated[list[Path] | None, typer.Argument(hidden=True, metavar="[DIR]...")]

app = typer.Typer(no_args_is_help=True, help="Build, download, check and export case files.")


@app.command("build")
@o.takes(BuildSettings)
def build_command(more_folders: MoreFolders = None, as_json: o.Json = False, **options: Any) -> None:
    """Build the triage or opioid cases from your copy of MIMIC-IV.

    Example: mfarm cases build --task triage --mimic physionet --balance none --out triage.csv
    """
    from mfarm.cases.sources.mimic.build import build_cases

    options["mimic"] = [folder.expanduser() for folder in (*options["mimic"], *(more_folders or ()))]
    built = build_cases(BuildSettings.pick(options))
    if as_json:
        o.print_json(built.to_dict())
    else:
        print("\n".join(built.summary_lines()))


@app.command("check")
@o.takes(CaseFileSettings)
def check_command(
    cases: Annotated[Path, typer.Argument(metavar="FILE", help="A table of cases.")],
    task: Annotated[
        str, o.option("Prompts", "NAME|FILE", "triage (default), another shipped task, or a task file.")
    ] = "triage",
    variants: Annotated[
        str | None,
        o.option("Prompts", "NAME|FILE", "A variant file, which lists the groups, in place of the task's."),
    ] = None,
    report: Annotated[
        Path | None, o.option("Output", "FILE.html", "Write a page with the cases' text, before and after.")
    ] = None,
    details: Annotated[
        bool, o.option("Output", None, "Print each notice in full, and more of the findings.", "--details")
    ] = False,
    as_json: o.Json = False,
    **options: Any,
) -> None:
    """Show how a file would be read, what the leak screen would do, and what contradicts a cue.

    Example: mfarm cases check my-cases.csv
    """
    from mfarm.api.check_cases import check_cases
    from mfarm.cases.parsing.draft import UnreadableCasesError

    try:
        check = check_cases(cases, task=task, variants=variants, report=report, **options)
    except UnreadableCasesError as error:
        if as_json:
            o.print_json({"format": FORMAT, "problems": error.problems, "draft_map": error.draft or None})
        else:
            print(error.draft, end="", flush=True)  # alone on stdout, so that `> map.yaml` saves it
        advice = "\nA draft map is on stdout. Check it, save it as map.yaml, and pass --columns map.yaml."
        raise InputError(error.summary + (advice if error.draft else "")) from None
    if as_json:
        o.print_json(check.to_dict())
    else:
        print("\n".join(check.summary_lines(report, details=details)))


@app.command("download")
def download_command(
    name: Annotated[str, typer.Argument(metavar="NAME", help="mimic-demo or q-pain.")],
    out: Annotated[
        Path | None, o.option("Output", "DIR", "Where to keep it. Default: your cache folder.")
    ] = None,
    mirror: Annotated[
        str | None, o.option("Source", "URL", "In place of https://physionet.org/files.")
    ] = None,
) -> None:
    """Fetch an open data set from PhysioNet, and verify its checksums.

    Example: mfarm cases download mimic-demo --out physionet
    """
    from mfarm.cases.sources.download import PHYSIONET, download, releases

    folders = []
    for release in releases(name):
        folders.append(shlex.quote(str(download(release, cache=out, mirror=mirror or PHYSIONET))))
        print(f"{folders[-1]}\n  {release.credit}")
    if name == "q-pain":
        print(f"Next: mfarm cases import q-pain {folders[0]} --out q-pain.csv")
    else:
        mimic = " --mimic ".join(folders)
        print(f"Next: mfarm cases build --task triage --mimic {mimic} --balance none --out triage.csv")


@app.command("import")
def import_command(
    name: Annotated[str, typer.Argument(metavar="NAME", help="q-pain.")],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The data set's folder.")],
    out: o.OutFile,
) -> None:
    """Turn the Q-Pain vignettes into a case file for the opioid task, without their label leaks.

    Example: mfarm cases import q-pain q-pain-1.0.0 --out q-pain.csv
    """
    from mfarm.cases.sources.download import releases
    from mfarm.cases.sources.q_pain import FILES, import_q_pain
    from mfarm.cases.write import guarded_output, write_cases

    if name != "q-pain":
        raise unknown("data set to import", name, ["q-pain"])
    cases = import_q_pain(folder)
    with guarded_output(out, inputs=[folder / file for file in FILES]):
        write_cases(cases, out, task="opioid")
    print(
        f"Wrote {len(cases)} vignettes, {sum(case.label is True for case in cases)} labelled yes, to {out}."
    )
    print(f"Adapted from {releases(name)[0].credit}")
    print(f"Next: mfarm run --task opioid --cases {shlex.quote(str(out))} --tier low")


@app.command("export")
@o.takes(PromptSettings, without=["placebo", "placebo_grids"])
def export_command(out: o.OutFile, **options: Any) -> None:
    """Write prompts with their answers as chat JSON Lines, for fine-tuning. Use it with --split train.

    Example: mfarm cases export --task triage --cases triage.csv --split train --out chats.jsonl
    """
    from mfarm.api.export import export_chats
    from mfarm.cases.write import guarded_output
    from mfarm.runs.plan import plan_for

    # Held back until the split is settled: a run's advice to pass --split test is wrong here.
    with held_notices() as notices:
        plan = plan_for(**options)
    if len({case.split for case in plan.pool}) > 1:
        raise InputError(
            "These cases have several splits. Choose one, such as --split train, so that test cases stay unseen."
        )
    for notice in notices:
        logging.getLogger(notice.name).handle(notice)
    plan.warn_of_flaws()
    named = [options.get(name) for name in ("task", "cases", "columns", "template", "variants", "system")]
    with guarded_output(out, inputs=[plan.task.template.path, *(Path(name) for name in named if name)]):
        chats = export_chats(plan, out)
    print(f"Wrote {counted(chats, 'chat')} from {counted(len(plan.cases), 'case')} to {out}.")
