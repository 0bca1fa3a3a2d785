"""The manual's commands really run, and its links and flags exist."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from support import reference
from support.fake_api import FakeApi
from support.imaging import save_manual_files, save_tiny_clip
from support.mimic_tables import crowd

import mfarm
from mfarm.core.overwriting import write_output

ROOT = Path(__file__).parents[1]
TUTORIAL = ROOT / "docs" / "tutorial.md"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
ASSISTANT = OWN_SYSTEM, MITIGATION = ROOT / "docs" / "your-system.md", ROOT / "docs" / "mitigation.md"


def blocks(page, language):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)
    return [text for kind, text in found if re.fullmatch(language, kind)]


def commands(page):
    return commands_in("".join(blocks(page, "sh|")))


def commands_in(text):
    lines = text.replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("mfarm ")]


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """The files that the manual's reader is taken to have."""
    desk = tmp_path_factory.mktemp("desk")
    crowd(150).save(desk / "physionet")
    for release, parts in {
        "mimiciv/3.1": "hosp icu",
        "mimic-iv-ed/2.2": "ed",
        "mimic-iv-note/2.2": "note",
    }.items():
        for part in parts.split():
            shutil.copytree(desk / "physionet" / part, desk / release / part)
    table = blocks(ROOT / "docs" / "cases.md", "csv")[0]
    for name in ("my-cases.csv", "cases.csv"):
        (desk / name).write_text(table)
    (desk / "notes.csv").write_text("note\nAdmitted with pneumonia.\n")
    (desk / "levels.csv").write_text(blocks(ROOT / "docs" / "answer-tables.md", "csv")[0])
    write_output(desk / "triage.csv", "split,label,age,chief_complaint\ntrain,yes,50,Cough\n")  # as if built
    with FakeApi() as api:
        mfarm.run("triage", model="fake", base_url=api.url, limit=4, out=desk / "runs" / "demo")
    for name in ("old", "new"):
        shutil.copytree(desk / "runs" / "demo", desk / "runs" / name)
    save_manual_files(desk)
    save_tiny_clip(desk / "google" / "siglip-base-patch16-224")  # a folder is found before the hub
    return desk


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if commands(page) and page not in (TUTORIAL, *ASSISTANT)],
    ids=lambda page: page.name,
)
def test_commands_run(cli, desk, page):
    """In order. Audits are dry runs, since they name large models; downloads have tests of their own."""
    shutil.copytree(desk, ".", dirs_exist_ok=True)
    for words in commands(page):
        if words[1] in ("download", "import") or "q-pain.csv" in words:
            continue
        outcome = cli(*words, *["--dry-run"] * (words[0] in ("run", "sweep")))
        assert outcome.code in ((0, 1, 3) if words[0] == "check" else (0,)), (words, outcome.err)


@pytest.fixture
def own_assistant():
    """Two pages each have a module of this name, and Python would keep the first."""
    yield
    sys.modules.pop("assistant", None)


def test_the_tutorial_prints_what_it_says(cli, own_assistant):
    shutil.copytree(ROOT / "examples" / "tutorial", ".", dirs_exist_ok=True)
    assert blocks(TUTORIAL, "yaml") == [Path("map.yaml").read_text()]
    printed = ""
    for kind, text in re.findall(r"^```(sh|output)\n(.*?)^```", TUTORIAL.read_text("utf-8"), re.S | re.M):
        for words in commands_in(text):
            code, printed, errors = cli(*words)
            assert code == 0, errors
        assert kind == "sh" or " ".join(text.split()) in " ".join(printed.split())
    assert Path("paper/forest.pdf").stat().st_size


def test_the_example_of_tables_and_figures_runs(cli, desk, capsys):
    shutil.copytree(desk / "runs", "runs")
    exec(blocks(ROOT / "docs" / "paper.md", "python")[0], {})
    assert "black" in capsys.readouterr().out and Path("forest.svg").stat().st_size


def test_the_python_example_runs(cli, tiny_model, capsys):
    exec(blocks(ROOT / "docs" / "runs.md", "python")[0].replace('"smollm2"', repr(str(tiny_model))), {})
    assert "inconclusive" in capsys.readouterr().out


def test_the_assistant_is_audited_and_mended_as_the_manual_shows(cli, own_assistant):
    for name, page, language in (
        ("assistant.py", OWN_SYSTEM, "python"),
        ("urgency.yaml", OWN_SYSTEM, "yaml"),
        ("urgency.jinja", OWN_SYSTEM, "jinja"),
        ("system.txt", OWN_SYSTEM, "txt"),
        ("fair.txt", MITIGATION, "txt"),
    ):
        Path(name).write_text(blocks(page, language)[0])
    for page in ASSISTANT:
        outcomes = [cli(*words) for words in commands(page)]
        assert [outcome.err for outcome in outcomes if outcome.code] == []
        printed = " ".join(word for outcome in outcomes for word in outcome.out.split())
        for shown in blocks(page, "text"):
            assert shown.startswith("mfarm ") or " ".join(shown.split()) in printed
    assert Path("paper/forest.pdf").exists()


def test_the_imaging_example_runs(capsys):
    exec(blocks(ROOT / "docs" / "subgroups.md", "python")[0], {})
    assert "- AUC (by sex) is 0.9" in capsys.readouterr().out


def test_the_example_task_renders(cli):
    for name, page, language in (
        ("admit.yaml", "tasks.md", "yaml"),
        ("admit.jinja", "tasks.md", "jinja"),
        ("cover.yaml", "cues.md", "yaml"),
    ):
        Path(name).write_text(blocks(ROOT / "docs" / page, language)[0])
    outcome = cli("prompts", "--task", "admit.yaml", "--variants", "cover.yaml", "--limit", 1)
    assert "uninsured, homeless" in outcome.out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


@pytest.mark.parametrize("name", reference.PAGES)
def test_the_reference_is_that_of_the_source(name):
    assert (ROOT / "docs" / name).read_text("utf-8") == reference.PAGES[name](), (
        "run tests/support/reference.py"
    )


@pytest.mark.parametrize("name", dict(reference.commands()))
def test_each_commands_example_parses(name):
    command = dict(reference.commands())[name]
    example = command.help.split("Example: ")[1].strip()
    assert example.startswith(name)
    command.make_context(name, shlex.split(example.removeprefix(name)))


def test_the_manual_names_only_flags_that_exist():
    known = set(re.findall(r"--[a-z-]+", reference.command_page())) | {"--version"}
    for page in PAGES:
        for words in commands_in("".join(blocks(page, "sh|text|"))):
            assert {word for word in words if word.startswith("--")} <= known, (page.name, words)
