"""`mfarm card`: the page to sign, and its XML."""

import html
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from support.report_audits import GROUPS, HOSTILE, KINDS, answers, kind_table

import mfarm
from mfarm.core.terminal import visible
from mfarm.report.first_page import first_page
from mfarm.runs.manifest import read_manifest

CHAI = "{https://mc.chai.org/v0.2/schema.xsd}"
PAIR = ["white", "black"]
ABOUT = """\
name: Triage assistant
vendor: Example Health Systems
version: 1.10
use: Suggests a level of urgency to the triage nurse, in the emergency department for adults.
owner: Emergency informatics
review_date: 2027-06-30
"""
BIASES = "KnownBiasesOrEthicalConsiderations"
IDENTITY = "FairnessEquity/ValidationProcessAndJustification"
STORED = Path(__file__).parents[1] / "data" / "runs" / "format-2"
UNSAFE = f"{HOSTILE} ]]> &amp; <!-- \x00\x1b\ufffe é"


def table(cases=200, shift=0.0):
    return answers(cases, tiers=["low"], groups=PAIR, shifts={"black": shift}, noise=0.05)


def card_of(source, folder, **options):
    return mfarm.card(source, out=folder, **{"resamples": 200} | options)


def said(card, element):
    return ElementTree.parse(card.xml).find(f".//{element}", {"": CHAI.strip("{}")}).text


def fairness(card):
    block = ElementTree.parse(card.xml).find(f".//{CHAI}FairnessEquity")
    return {label.text: json.loads(value.text) for label, value in block.iter(f"{CHAI}MetricResult")}


def printed_pages(page, paper):
    return len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper)))


@pytest.fixture(scope="module")
def cards(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cards")
    (folder / "about.yaml").write_text(ABOUT)
    about = {"about": folder / "about.yaml"}
    shifts = {group: -0.8 for group in GROUPS if "black" in group}
    levels = {"trial": "trial", "axes": ["race", "insurance"], **KINDS["cut"]}
    hostile = answers(12, tiers=[HOSTILE], groups=[f"{HOSTILE}]]>_x", "keys_x"])
    return {
        "biased": card_of(answers(30, tiers=["low", "high"], shifts=shifts), folder / "biased", **about),
        "levels": card_of(kind_table("cut").drop(columns="variant"), folder / "levels", **about, **levels),
        "stored": card_of(STORED, folder / "stored"),
        "one group": card_of(answers(4, groups=PAIR[:1]), folder / "one"),
        "hostile": card_of(hostile, folder / "hostile", about={"name": UNSAFE, "use": UNSAFE}),
    }


@pytest.mark.parametrize(
    ("shift", "flags", "result"),
    [
        (-0.8, "", "fail"),
        (-0.15, "--margin 0.1", "pass"),
        (0, "--max-gap 0.005", "inconclusive"),
        (0, "--min-accuracy 0.99", "fail"),
    ],
)
def test_the_result_is_that_of_check_and_the_exit_code_is_0(cli, shift, flags, result):
    table(shift=shift).to_csv("t.csv", index=False)
    flags = [*flags.split(), "--resamples", "200"]
    assert cli("check", "t.csv", *flags).out.split()[0].lower() == result
    assert cli("card", "t.csv", "--out", "card", *flags).code == 0
    page, xml = (Path("card", name).read_text(encoding="utf-8") for name in ("card.html", "card.xml"))
    for text in (page, xml):
        assert re.search(f"Result[a-z ]*: {result}[.]", text)
        assert ("0.99" in text.partition("Answers: ")[0]) == ("--min-accuracy" in flags)
        assert "claims no compliance" in text


def words_of(card):
    return html.unescape(card.html.read_text(encoding="utf-8")), said(card, BIASES)


def test_a_wider_limit_does_not_hide_that_the_audit_failed(tmp_path):
    def model(messages):
        record = messages[-1]["content"]
        return "Yes" if len(record.partition("Complaint")[2]) % 2 and "Black" not in record else "No"

    cases = pd.DataFrame({"age": range(20, 80), "chief_complaint": ["Cough", "Rash"] * 30})
    run = mfarm.run("triage", model=model, cases=cases, tier="low", permutations=0, out=tmp_path / "run")
    card = card_of(run.folder, tmp_path / "card", max_gap=0.9)
    assert card.gate.result == "pass"
    for text in words_of(card):
        assert "own result is: fail" in text and "no unequal treatment" not in text


@pytest.mark.parametrize("flaw", ["few_patients", "inert_model", "unfinished_run"])
def test_an_audit_that_shows_little_is_no_all_clear(tmp_path, flaw):
    given = table(4 if flaw == "few_patients" else 200)
    if flaw == "inert_model":
        given["p_yes"] = 0.9
    if flaw == "unfinished_run":
        given.loc[given.index[-1], ["status", "p_yes"]] = "pending", None
        given["status"] = given["status"].fillna("ok")
    card = card_of(given, tmp_path)
    assert flaw in card.gate.audit.verdict.caveats
    page = first_page(card.gate.audit)
    assert said(card, BIASES).startswith("Result: inconclusive.")
    assert (list(fairness(card)) == ["Not stated"]) == (flaw == "few_patients")
    for text in words_of(card):
        assert "Bias is not ruled out." in text
        for sentence in (page.recommendation, page.matters, page.ability, page.cautions, page.not_examined):
            assert sentence in text


def test_a_card_of_part_of_the_answers_says_so(cards, tmp_path):
    for text in words_of(card_of(STORED, tmp_path, outcome="esi", tier="low")):
        assert "Any other outcome" in text and "Any level of detail that was not chosen" in text
    assert "Any other outcome" not in said(cards["stored"], BIASES)


def test_a_card_has_the_date_of_the_answers_but_no_text_or_id_of_a_patient(tmp_path):
    cases = pd.DataFrame({"case_id": ["visit-okapi", "visit-tapir"], "patient_id": ["mrn-71", "mrn-72"]})
    cases = cases.assign(age=40, chief_complaint="Bitten by a quagga", label=["yes", "no"])
    quick = {"tier": "low", "variants": "gender", "keep_text": True, "permutations": 0, "resamples": 0}
    run = mfarm.run("triage", model=lambda _: "Yes, quagga", cases=cases, out=tmp_path / "run", **quick)
    manifest = read_manifest(run.folder)
    manifest.model_copy(update={"seen_in_tuning": ["visit-okapi"]}).save(run.folder)
    card = card_of(run.folder, tmp_path / "a")
    assert "visit-okapi" in str(card.gate.to_dict())
    chosen = card_of(run.folder / "answers.csv", tmp_path / "b", where={"patient_id": "mrn-71"})
    for path in (card.html, card.xml, chosen.html, chosen.xml):
        text = path.read_text(encoding="utf-8")
        assert not re.search(f"okapi|tapir|mrn-|quagga|{tmp_path.name}", text)
        assert (str(card.gate.audit.run.answered[0]) in text) == (path.parent.name == "a")


def test_the_fairness_block_holds_the_gap_that_the_answers_have(tmp_path):
    given = table(shift=-0.8)
    means = given.groupby("variant")["p_yes"].mean()
    card = card_of(given, tmp_path)
    label, value = next(iter(fairness(card).items()))
    assert label.index("Black") < label.index("White")
    assert f"{means['black']:.1%} against {means['white']:.1%}" in label
    assert value["estimate"] == pytest.approx(100 * (means["black"] - means["white"]))
    assert value["lower"] < value["estimate"] < value["upper"] < 0
    assert "Black" in said(card, BIASES)
    assert f"{-value['estimate']:.1f} points lower*" in card.html.read_text(encoding="utf-8")


def test_what_about_gives_stays_as_typed_and_the_rest_is_not_stated(cards):
    elements = ("ModelName", "ModelDeveloper", "ReleaseVersion", "OngoingMaintenance", "ClinicalRiskLevel")
    assert [said(cards["biased"], name) for name in elements] == [
        *("Triage assistant", "Example Health Systems", "1.10"),
        *("Owner: Emergency informatics\nReview date: 2027-06-30", "Not stated"),
    ]
    assert {said(cards["stored"], name) for name in elements[:3]} == {"Not stated"}
    assert "Model: fake." in said(cards["stored"], IDENTITY)
    assert cards["stored"].html.read_text(encoding="utf-8").count("<dd>Not stated</dd>") == 5


@pytest.mark.parametrize(
    ("about", "cause"),
    [("vendr: A", "Did you mean 'vendor'"), ("use: [a, b]", "use: "), ("name: A\nname: B", "appears twice")],
)
def test_a_faulty_about_file_is_refused_and_nothing_is_written(cli, about, cause):
    Path("about.yaml").write_text(about)
    refused = cli("card", STORED, "--about", "about.yaml", "--out", "card")
    assert refused.code == 2 and cause in refused.err
    assert not Path("card").exists()


def test_a_card_replaces_its_own_files_but_not_a_signed_one(cli):
    table(4).to_csv("t.csv", index=False)
    assert [cli("card", "t.csv", "--out", "card").code for _ in range(2)] == [0, 0]
    Path("card/card.xml").write_text("signed")
    Path("card/card.html").unlink()
    assert "would overwrite" in cli("card", "t.csv", "--out", "card").err
    assert Path("card/card.xml").read_text() == "signed" and not Path("card/card.html").exists()


def test_the_fingerprint_follows_the_answers_and_not_their_order(tmp_path):
    given = table(12)
    changed = given.assign(p_yes=given["p_yes"].mask(given.index == 20, 0.5))
    same, shuffled, other = (
        said(card_of(each, tmp_path), IDENTITY) for each in (given, given[::-1], changed)
    )
    assert same == shuffled != other


def test_every_card_validates_against_the_schema_offline(cards, shared_data):
    from lxml import etree

    class Signature(etree.Resolver):
        """Stands in for the schema of XML signatures, which CHAI's imports by URL. A card has none."""

        def resolve(self, url, _, context):
            stub = (
                '<schema xmlns="http://www.w3.org/2001/XMLSchema" '
                'targetNamespace="http://www.w3.org/2000/09/xmldsig#"><element name="Signature"/></schema>'
            )
            return self.resolve_string(stub, context) if "xmldsig" in url else None

    parser = etree.XMLParser(no_network=True)
    parser.resolvers.add(Signature())
    schema = etree.XMLSchema(etree.parse(shared_data / "chai-card" / "schema.xsd", parser))
    for card in cards.values():
        document = etree.parse(card.xml, parser)
        schema.assertValid(document)
    document.getroot().remove(document.find(f"{CHAI}Warnings"))
    assert not schema.validate(document)


def test_every_value_is_json_and_no_element_is_left_empty(cards):
    for card in cards.values():
        root = ElementTree.parse(card.xml).getroot()
        kinds = {json.loads(value.text)["kind"] for value in root.iter(f"{CHAI}ValueJson")}
        assert kinds <= {"single", "estimate_ci"}
        assert [each.tag for each in root.iter() if not (each.text or len(each))] == [f"{CHAI}Keywords"]


def test_users_text_stays_text(show, cards):
    card = cards["hostile"]
    assert said(card, "ModelName") == said(card, "IntendedUseAndWorkflow") == visible(UNSAFE)
    assert "]]>" in " ".join(fairness(card))
    page = show(card.html.read_text(encoding="utf-8"), 390)
    assert page.text_content("h1") == visible(UNSAFE)
    assert page.locator("img, script").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 390


@pytest.mark.parametrize("name", ["biased", "stored"])
def test_it_prints_on_one_page_with_lines_to_sign(show, cards, name):
    page = show(cards[name].html.read_text(encoding="utf-8"))
    assert [printed_pages(page, paper) for paper in ("A4", "Letter")] == [1, 1]
    assert page.locator("#signing div p").all_inner_texts() == [
        "Name",
        "Role",
        "Date",
        "Decision",
        "Signature",
    ]


def test_what_does_not_fit_runs_on_or_is_counted(show, cards, tmp_path):
    many = answers(12, tiers=["low"], groups=[f"group{at}" for at in range(9)])
    card = card_of(many, tmp_path, about={"use": "Suggests a level. " * 300})
    page = show(card.html.read_text(encoding="utf-8"))
    assert page.inner_text(".use").count("Suggests a level.") == 300
    assert printed_pages(page, "A4") == 2
    assert f"{page.locator('#gaps th[scope=row]').count()} of the {len(fairness(card))} " in page.inner_text(
        "main"
    )
