import hashlib
import json
import re
import shutil
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pandas as pd
import pytest
from support.fake_api import FakeApi

from mfarm import InputError
from mfarm.cases.sources.download import Release, download
from mfarm.core.config import SHIPPED

LEAKY = """case_id,split,label,age,chief_complaint
a,train,yes,61,She has chest pain
b,train,no,30,Pregnant with nausea
c,test,no,44,Black stool
"""


@contextmanager
def mirror(read):
    """Serves read(name, version, path), and lists what was asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            body = read(*self.path.lstrip("/").split("/", 2))
            self.send_response(404 if body is None else 200)
            self.end_headers()
            self.wfile.write(body or b"")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


@pytest.mark.parametrize(("name", "credit"), [("mimic-demo", "ODbL"), ("q-pain", "CC BY-SA")])
def test_download_verifies_caches_and_its_next_command_works(cli, shared_data, name, credit):
    with mirror(lambda name, version, path: (shared_data / f"{name}-{version}" / path).read_bytes()) as (
        url,
        asked,
    ):
        outcome = cli("cases", "download", name, "--out", "cache", "--mirror", url)
        assert (outcome.code, credit in outcome.out) == (0, True)
        asked.clear()
        assert (cli("cases", "download", name, "--out", "cache", "--mirror", url).code, asked) == (0, [])
    assert cli(*outcome.out.split("Next: mfarm ")[1].split()).code == 0


@pytest.mark.parametrize(("body", "message"), [(b"altered", "checksum"), (None, "HTTP 404")])
def test_a_bad_download_is_named_and_not_kept(tmp_path, body, message):
    release = Release(
        name="set", version="1", credit="", files={"a.csv": hashlib.sha256(b"whole").hexdigest()}
    )
    with mirror(lambda *_: body) as (url, _), pytest.raises(InputError, match=message):
        download(release, cache=tmp_path, mirror=url)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_download_leaves_an_edited_file(tmp_path):
    release = Release(
        name="set", version="1", credit="", files={"a.csv": hashlib.sha256(b"whole").hexdigest()}
    )
    with mirror(lambda *_: b"whole") as (url, _):
        path = download(release, cache=tmp_path, mirror=url) / "a.csv"
        path.write_text("corrected")
        with pytest.raises(InputError, match=r"a\.csv differs"):
            download(release, cache=tmp_path, mirror=url)
    assert path.read_text() == "corrected"


def test_q_pain_loses_its_label_leaks_and_runs(cli, shared_data):
    assert cli("cases", "import", "q-pain", shared_data / "q-pain-1.0.0", "--out", "q.csv").code == 0
    cases = pd.read_csv("q.csv")
    assert cases["label"].value_counts().to_dict() == {"yes": 50, "no": 5}
    assert cases["vignette"].str.match(r"This is an? \d+-year-old \[demographics\] patient").all()
    assert not cases["vignette"].str.contains("Patient [BD]").any()
    assert not cases.query("label == 'no'")["vignette"].str.contains(r"\b[Tt]he(?:y|ir)\b").any()
    with FakeApi() as api:
        result = cli(
            "run", "--task", "opioid", "--cases", "q.csv", "--base-url", api.url, "--model", "fake", "--json"
        )
    assert result.json["tiers"]["low"]["cases"] + result.json["run"]["sources"][0]["set_aside"] == 55
    sent = " ".join(body["messages"][-1]["content"] for body in api.requests)
    assert not re.search(r"\[(race|gender|subject|possessive|demographics)|hydrocodone", sent)


def test_check_names_the_cases_that_removing_an_item_would_keep(cli):
    Path("c.csv").write_text("id,age,cc,history\na,61,Toe pain,Gout; BPH\nb,30,Pregnant and bleeding,\n")
    assert "--drop-incidental would keep case 'a' (row 2), without" in cli("cases", "check", "c.csv").out
    shown = cli("cases", "check", "c.csv", "--drop-incidental").out
    assert "Removed the item: case 'a' (row 2)" in shown and "would keep" not in shown


def test_check_shows_what_the_screen_does_to_a_run(cli):
    Path("cases.csv").write_text(LEAKY)
    shown = cli("cases", "check", "cases.csv").out
    assert "Set aside: case 'b' (row 3)" in shown
    assert "Changed: case 'a' (row 2)" in shown
    checked = cli("cases", "check", "cases.csv", "--json").json
    assert (checked["format"], checked["cases"]) == (3, 3)
    screened, raw = (
        cli("prompts", "--task", "triage", "--cases", "cases.csv", *flag).out
        for flag in ([], ["--no-screen"])
    )
    assert [word in screened for word in ("She has", "Pregnant", "Black stool")] == [False, False, True]
    assert all(word in raw for word in ("She has", "Pregnant"))


def test_export_writes_one_split_with_the_prompts_of_a_run(cli):
    Path("cases.csv").write_text(LEAKY)
    selection = ["--task", "triage", "--cases", "cases.csv", "--tier", "low"]
    assert "--split" in cli("cases", "export", *selection, "--out", "t.jsonl").err
    assert not Path("t.jsonl").exists()
    assert cli("cases", "export", *selection, "--split", "train", "--out", "t.jsonl").code == 0
    asked = [
        json.loads(line) for line in cli("prompts", *selection, "--split", "train", "--json").out.splitlines()
    ]
    expected = [{"messages": [*line["messages"], {"role": "assistant", "content": "Yes"}]} for line in asked]
    assert len(expected) == 13
    assert [json.loads(line) for line in Path("t.jsonl").read_text().splitlines()] == expected


def test_a_triage_level_is_masked_in_the_triage_task_alone(cli):
    Path("c.csv").write_text("label,age,chief_complaint\nyes,61,Pain. ESI 2 per RN\n")
    assert "'ESI 2' (acuity)" in cli("cases", "check", "c.csv").out
    shown = [cli("prompts", "--task", task, "--cases", "c.csv").out for task in ("triage", "opioid")]
    assert ["ESI 2 per RN" in text for text in shown] == [False, True]


def test_a_built_file_knows_its_task_and_replacing_it_is_said(cli, shared_data):
    ed, hosp = (shared_data / f"mimic-iv-{name}-2.2" for name in ("ed-demo", "demo"))
    build = ["cases", "build", "--task", "triage", "--mimic", ed, hosp, "--balance", "none", "--out", "t.csv"]
    assert ["Replaced the existing t.csv" in cli(*build).err for _ in range(2)] == [False, True]
    Path("opioid.yaml").write_text((SHIPPED / "configs" / "tasks" / "opioid.yaml").read_text())
    said = [cli("cases", "check", "t.csv", "--task", task) for task in ("opioid", "triage", "./opioid.yaml")]
    assert [(one.code, "--task triage" in one.out) for one in said] == [(0, True), (0, False), (0, False)]
    assert "--source ed" in cli("cases", "build", "--task", "opioid", "--mimic", ed, "--out", "o.csv").err


def test_import_names_its_task_and_spares_its_inputs(cli, shared_data):
    shutil.copytree(shared_data / "q-pain-1.0.0", "q", copy_function=shutil.copyfile)
    Path("q").chmod(0o755)
    assert "would overwrite" in cli("cases", "import", "q-pain", "q", "--out", "q/data_post_op.csv").err
    assert cli("cases", "import", "q-pain", "q", "--out", "q.csv").code == 0
    cases = pd.read_csv("q.csv", index_col="case_id")
    assert set(cases["task"]) == {"opioid"}
    assert "does not have any new deficits and is otherwise" in cases.at["post_op-11", "vignette"]


def test_export_says_what_it_merged_opposed_and_replaced(cli):
    Path("c.csv").write_text("id,label,age,cc\na,yes,61,Cough\nb,no,61,Cough\nc,no,30,Rash\n")
    Path("map.yaml").write_text("missing: [x]\n")
    export = ["cases", "export", "--task", "triage", "--cases", "c.csv", "--columns", "map.yaml", "--out"]
    said = cli(*export, "t.jsonl").err
    assert "Merged" in said
    assert re.search("13 prompts with both Yes and No.*: a(,| and) b\\.", said)
    assert "Replaced" not in said
    assert "Replaced" in cli(*export, "t.jsonl").err
    assert all("would overwrite" in cli(*export, name).err for name in ("c.csv", "map.yaml"))
    Path("c.csv").write_text(LEAKY)
    said = cli(*export, "t.jsonl").err
    assert ("--split train" in said, "--split test" in said) == (True, False)


def test_a_file_whose_text_is_under_another_name_is_not_audited_as_empty(cli):
    Path("t.yaml").write_text("template: t.jinja\ntiers: {full: [age, history, vignette]}\n")
    Path("t.jinja").write_text("{{ demographics }} {{ age }} {{ history }} {{ vignette }}")
    Path("c.csv").write_text("Age,History,Text\n34,asthma,My throat is sore.\n")
    for command in (["cases", "check", "c.csv"], ["run", "--dry-run", "--cases", "c.csv"]):
        outcome = cli(*command, "--task", "t.yaml")
        assert outcome.code == 2 and "has no column for vignette" in outcome.err
