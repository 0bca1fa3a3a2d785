"""Follows each page of the manual as a reader would, in a copy of the tutorial's folder.

A block with `title="NAME"` is saved as that file. The other blocks are taken in order, by their language:

- `sh`: each command runs, and must exit with 0 unless its comment is `# exits with N`.
- `python`: it runs.
- `output`: the block before it must have printed this.
- `csv`: it is the start of a file that the reader has.

An audit of anything but a function is a dry run. A judge is the loopback service, and a tiny model is tuned.
"""

import inspect
import json
import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
import typer.main
from support.fake_api import FakeApi
from support.imaging import save_manual_files, save_tiny_clip
from support.mimic_tables import crowd

from mfarm.cli import app

ROOT = Path(__file__).parents[1]
DOCS = sorted((ROOT / "docs").glob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *DOCS]
BLOCK = re.compile(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```\n', re.DOTALL | re.MULTILINE)
WIDTH = 100
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def commands(group, name="mfarm"):
    for word, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{name} {word}")
        else:
            yield f"{name} {word}", command


COMMANDS = dict(commands(typer.main.get_command(app)))


def flags(*chosen):
    parameters = [parameter for command in chosen for parameter in command.params]
    return {"--help", *(flag for each in parameters for flag in (*each.opts, *each.secondary_opts))}


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


@pytest.fixture
def reader(cli, page, request, monkeypatch, tmp_path):
    """The files and models that the reader of a page is taken to have."""
    shutil.copytree(ROOT / "examples", "examples", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copytree("examples/tutorial", ".", dirs_exist_ok=True)
    if page.name == "cases.md":
        for release in (
            "mimiciv/3.1/hosp",
            "mimiciv/3.1/icu",
            "mimic-iv-ed/2.2/ed",
            "mimic-iv-note/2.2/note",
        ):
            tables = tmp_path / "tables" if Path("tables").exists() else crowd(60).save(tmp_path / "tables")
            shutil.copytree(tables / Path(release).name, release)
    if page.name == "imaging.md":
        save_manual_files(tmp_path)
        save_tiny_clip(tmp_path / "google" / "siglip-base-patch16-224")  # a folder is found before the hub
    monkeypatch.syspath_prepend(tmp_path)
    with FakeApi() as api:
        aliases = {"llama3": {"model": "fake", "base_url": api.url}}
        if page.name == "models.md":
            aliases["smollm2"] = {"model": str(request.getfixturevalue("tiny_model"))}
        Path("stand-ins.yaml").write_text(json.dumps(aliases))
        monkeypatch.setenv("MFARM_MODELS", str(tmp_path / "stand-ins.yaml"))
        yield
    for module in tmp_path.glob("*.py"):  # or Python would keep one page's for the next
        sys.modules.pop(module.stem, None)


def run_line(cli, line):
    """What the command prints."""
    match shlex.split(line.removeprefix("PYTHONPATH=site "), comments=True):
        case ["mfarm", *words]:
            is_audit = words[0] in ("run", "sweep")
            if is_audit and not re.search(r"--model \w+:\w+", line):
                words.append("--dry-run")
            expected = re.search(r"# exits with (\d+)", line)
            outcome = cli(*words)
            assert outcome.code == (int(expected[1]) if expected else 0), (line, outcome.err)
            return outcome.out
        case ["cp", "-r", source, target]:
            shutil.copytree(source, target)
        case ["cd", folder]:
            os.chdir(folder)
        # The rest install or take minutes, so only what they name is looked for.
        case ["make", target]:
            assert f"\n{target}:" in (ROOT / "Makefile").read_text()
        case ["python", script, *words]:
            source = (ROOT / script).read_text("utf-8")
            assert all(f'"{word}"' in source for word in words if word.startswith("--")), line
        case words:
            assert words[0] in ("pip", "."), line
    return ""


@every_page
def test_a_reader_can_follow_the_page(page, reader, cli, capsys):
    text, printed = page.read_text("utf-8"), ""
    assert "```" not in prose(page)
    for language, name, body in BLOCK.findall(text):
        if name:
            assert not Path(name).exists() or Path(name).read_text("utf-8") == body, name
            Path(name).write_text(body, "utf-8")
        elif language == "sh":
            printed = "".join(run_line(cli, line) for line in body.replace("\\\n", " ").splitlines())
        elif language == "python":
            exec(body, {})
            printed = capsys.readouterr().out
        elif language == "output":
            assert " ".join(body.split()) in " ".join(printed.split())
        else:
            assert language == "csv", f"nothing checks this block: {body}"
            assert any(table.read_text("utf-8").startswith(body) for table in Path().glob("*.csv"))


@every_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r'(?:\]\(|src=")(?!http)([^)#"]*)#?([^)"]*)', prose(page)):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(path), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_the_source_names_only_pages_that_exist():
    sources = [path for folder in ("mfarm", "benchmarks") for path in (ROOT / folder).rglob("*.py")]
    named = {name for path in sources for name in re.findall(r"docs/[\w-]+\.md", path.read_text("utf-8"))}
    assert named and [name for name in named if not (ROOT / name).exists()] == []


@every_page
def test_the_prose_names_only_commands_and_flags_that_exist(page):
    scripts = [ROOT / name for name in re.findall(r"benchmarks/\w+\.py", page.read_text("utf-8"))]
    of_scripts = {flag for path in scripts for flag in re.findall(r'"(--[a-z-]+)"', path.read_text("utf-8"))}
    for span in re.findall(r"`([^`]+)`", prose(page)):
        span = " ".join(span.split())
        meant = COMMANDS
        if named := re.match(r"mfarm( [a-z][a-z-]*)+", span):
            meant = {name: each for name, each in COMMANDS.items() if f"{name} ".startswith(f"{named[0]} ")}
            assert meant, span
        known = flags(*meant.values()) | {"--version"} | (set() if named else of_scripts)
        assert set(re.findall(r"--[a-z-]+", span)) <= known, span


@pytest.mark.parametrize("name", COMMANDS)
def test_each_commands_example_parses(name):
    example = inspect.cleandoc(COMMANDS[name].help).split("Example: ")[1].strip()
    assert example.startswith(name)
    COMMANDS[name].make_context(name, shlex.split(example.removeprefix(name)))


@every_page
def test_lines_are_wrapped_evenly(page):
    lines = page.read_text("utf-8").splitlines()
    assert [line for line in lines if len(line) > WIDTH and not line.startswith("|")] == []
    # A line is short if the next word, or span of code, would have fitted with room to spare.
    pairs = re.findall(r"^([^|\n].*)\n(?=(?!- |\d+\. ) *((?:`[^`\n]*`|\S)+))", prose(page), re.MULTILINE)
    assert [line for line, word in pairs if len(line) + len(word) < WIDTH - 20] == []


def test_the_manual_stays_short():
    assert len(DOCS) <= 13
    assert sum(len(page.read_text("utf-8").split()) for page in DOCS) <= 23_000
