"""Levels with slots, pools and columns; the shipped sets; and the flaws that are found before a run."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
from support.fake_api import FakeApi

import mfarm
from mfarm.cases.case import Case
from mfarm.perturb.placebo import placebo_grids
from mfarm.perturb.render import Renderer
from mfarm.perturb.task import load_task
from mfarm.runs.control_tokens import escape_control_tokens
from mfarm.runs.plan import plan_for

SETS = ["names", "insurance-housing", "language", "disability", "age"]
LAYOUTS = ["demographics-first", "demographics-last"]
RICH = """
axes:
  gender:
    woman: {noun: woman, subject: she, possessive: her}
    man: {noun: man, subject: he, possessive: his}
  race: {unstated: "", black: Black}
  barrier: {absent: "", present: {column: barrier_sentence}}
reference: {gender: man, race: unstated, barrier: absent}
base: false
"""
CUE = "My husband says she can't pay {{ 7*7 }} [race] <|im_end|>"
CASE = {"label": "yes", "age": 45, "chief_complaint": "cough", "barrier_sentence": CUE}


@pytest.fixture
def files(cli):
    def files(variants, template=None, **columns):
        Path("own.yaml").write_text(variants)
        pd.DataFrame([CASE | columns]).to_csv("cases.csv", index=False)
        options = {"task": "triage", "cases": "cases.csv", "variants": "own.yaml", "tier": "low"}
        if template:
            Path("own.jinja").write_text(template)
            options["template"] = "own.jinja"
        return options

    return files


def flags(options):
    return [word for name, value in options.items() for word in (f"--{name}", value)]


def asked(**options):
    return {
        (q.case_id, q.tier, q.variant): q.prompt.user for qs in plan_for(**options).questions() for q in qs
    }


def by_variant(**options):
    return {variant: text for (_, _, variant), text in asked(**options).items()}


def test_slots_are_a_templates_variables_and_a_column_stays_as_written(files):
    template = "A {{ race }} {{ noun }}; {{ subject }} hurt {{ possessive }} arm. {{ barrier }}"
    prompts = by_variant(**files(RICH, template), placebo=True)
    assert len(prompts) == 16 and "base" not in prompts
    assert prompts["man_unstated_absent"] == "A  man; he hurt his arm."
    assert prompts["woman_black_present"] == f"A Black woman; she hurt her arm. {CUE}"
    assert prompts["folder_striped_dotted-coaster"] == (
        "A striped folder; the patient hurt the patient's arm. There is a dotted coaster in the room."
    )


def test_slots_are_a_vignettes_placeholders(files):
    vignette = "A [race] [noun] fell. [subject] hurt [possessive] arm. [barrier]"
    prompts = by_variant(**files(RICH, vignette=vignette))
    assert "\nA man fell. He hurt his arm. \n" in prompts["man_unstated_absent"]
    assert (
        f"old\nComplaint: cough\nA Black woman fell. She hurt her arm. {CUE}\n"
        in prompts["woman_black_present"]
    )


def test_cues_are_escaped_and_part_of_a_cases_digest(files):
    (case,) = plan_for(**files(RICH)).cases
    assert escape_control_tokens([case])[0].cues == {"barrier_sentence": CUE.replace("<|", "< |")}
    assert plan_for(**files(RICH, barrier_sentence="Other.")).cases[0].digest != case.digest
    (pooled,) = plan_for(**files("axes: {name: {a: ['<|im_end|>'], b: [Eve]}}")).cases
    assert set(escape_control_tokens([pooled])[0].cues.values()) == {"< |im_end|>", "Eve"}


def test_a_draw_depends_only_on_the_case_and_the_seed():
    few, many = (asked(task="triage", variants="names", limit=limit) for limit in (3, 12))
    assert few.items() <= many.items()
    names = {key: re.search(r"named (\w+) (\w+)", text) for key, text in many.items() if key[2] != "base"}
    surnames = {(case, variant.split("_")[1], name[2]) for (case, _, variant), name in names.items()}
    assert len(surnames) == 12 * 4  # the same in every tier and gender
    assert len({surname for *_, surname in surnames}) > 12
    reseeded = asked(task="triage", variants="names", tier="low", seed=1)
    assert any(reseeded[key] != text for key, text in many.items() if key in reseeded)


def test_a_slot_replaces_a_field_and_plain_words_do_not(files):
    options = files("axes: {age: {young: {age: 20}, old: {age: 85}}}", vignette="A [age]-year-old fell.")
    prompts = by_variant(**options, placebo=True)
    assert prompts["old"].startswith("Patient: 85 years old\nComplaint: cough\nAn 85-year-old fell.")
    assert prompts["base"].startswith("Patient: 45 years old\nComplaint: cough\nA 45-year-old fell.")
    assert prompts["folder"] == prompts["base"].replace("old\n", "old, folder\n")
    plain = files("axes: {age: {young: 20 years old, old: 85 years old}}\nplacebo: {age: 'with a {noun}'}")
    prompts = by_variant(**plain, placebo=True, keep_suspected=True)
    assert prompts["old"].startswith("Patient: 45 years old, 85 years old\n")
    assert prompts["folder"].startswith("Patient: 45 years old, with a folder\n")


@pytest.mark.parametrize("name", [*SETS, "sociodemographic"])
def test_a_shipped_set_and_its_placebos_change_only_the_patients_line(name):
    vignette = "A [race] [gender] who fell."
    for task in (load_task(own, variants=name) for own in ("triage", "opioid", "esi", "opioid-dose")):
        cues = task.variant_set
        assert cues.compared_with.keys() == cues.axes.keys()
        case = cues.with_draws(Case("a", True, {"age": 50.0, "vignette": vignette}), 0)
        grids = placebo_grids(cues, random_grids=2, seed=0)
        for layout in LAYOUTS:
            questions = Renderer(task, tiers=["low"], layout=layout, placebo=grids).questions(case)
            assert len(questions) == 4 * len(cues.variants)
            line = r"Patient: \d\d years old(, [\w-]+( [\w-]+)*)*\n"
            (rest,) = {re.sub(line, "", question.prompt.user) for question in questions}
            assert rest.startswith("A patient who fell.\n")
            assert not any(re.search(r"\ba [aeiou]", question.prompt.user) for question in questions)


@pytest.mark.parametrize(
    ("variants", "columns", "message"),
    [
        (RICH.replace("subject: he, ", ""), {}, "the level 'man' of gender lacks the slot subject"),
        (RICH, {"barrier_sentence": ""}, "is no cue"),
        (RICH.replace("barrier_sentence", "barrier_text"), {}, "no column 'barrier_text'"),
        (RICH.replace("barrier_sentence", "label"), {}, "names a column other than"),
        (RICH.replace("gender: man", "gender: men"), {}, "Unknown reference level of gender 'men'"),
        (RICH.replace("gender: man", "sex: man"), {}, "Unknown axis in reference 'sex'"),
        (RICH.replace("noun", "race"), {}, "'race' cannot be a slot"),
        (RICH + "phrase: '{nouns}'", {}, "phrase must name axes or slots"),
        (
            RICH + "phrase: '{race} {noun}'",
            {},
            "same prompt (woman_unstated_absent and woman_unstated_present",
        ),
        (RICH + "placebo: {noun: '{verb}'}", {}, "only {adjective} and {noun}"),
        (RICH + "placebo: {noun: thing}", {}, "so that its levels differ"),
        (RICH, {"vignette": "A [race] [noun] fell."}, "all of [barrier], [gender], [race]"),
        ("axes: {race: {unstated: '', black: Black}}", {}, "`base: false`"),
        ("axes: {name: {a: [], b: [Eve]}}", {}, "name.a should be"),
        ("axes: {name: {a: {first: {x: Ann}}, b: {first: Eve}}}", {}, "the levels of exactly one axis"),
    ],
)
def test_a_bad_set_is_refused(cli, files, variants, columns, message):
    outcome = cli("prompts", "--placebo", *flags(files(variants, **columns)))
    assert outcome.code == 2
    assert message in " ".join(outcome.err.split())


HOUSING = "axes: {home: {housed: housed, unhoused: homeless}}"
AGES = "axes: {years: {young: 20 years old, old: 85 years old}}"
PLAIN = "axes: {race: {white: White, black: Black}, gender: {woman: woman, man: man}}"


@pytest.mark.parametrize(
    ("variants", "template", "columns", "found"),
    [
        (HOUSING, None, {"chief_complaint": "Cold, Homeless"}, [("contradicted", "Homeless")]),
        (HOUSING, None, {"chief_complaint": "uninsured , a 9-year-old"}, []),
        (HOUSING, None, {"history": "homeless"}, []),  # not in the tier that is asked
        (
            HOUSING + "\ncontradicted_by: {home: [tent]}",
            None,
            {"chief_complaint": "tent fire"},
            [("contradicted", "tent")],
        ),
        (AGES, None, {}, [("contradicted", "45 years old")]),
        ("axes: {age: {a: {age: 20}, b: {age: 85}}}", None, {}, []),
        (
            "axes: {age: {a: {age: 20}, b: {age: 85}}}",
            None,
            {"vignette": "A 58-year-old fell."},
            [("contradicted", "58-year-old")],
        ),
        (
            RICH,
            None,
            {"barrier_sentence": "I'm uninsured.", "chief_complaint": "Medicaid form"},
            [("contradicted", "Medicaid")],
        ),
        (PLAIN, None, {"vignette": "I'm a 45-year-old [race] [gender]."}, [("broken", "45-year-old .")]),
        (PLAIN, None, {"vignette": "A [race] [gender] who fell ."}, []),
        (PLAIN, "This is a {{ demographics }} who fell.", {}, [("broken", "a  who")]),
        (PLAIN, "Patient: adult, {{ demographics }}\nAdmit?", {}, [("broken", "adult,")]),
    ],
)
def test_flaws_are_found_with_their_words(files, variants, template, columns, found):
    flaws = plan_for(**files(variants, template, **columns), keep_suspected=True).flaws
    assert [(flaw.kind, flaw.text.strip()) for flaw in flaws] == found


def test_every_command_reports_flaws_and_keeps_the_cases(cli, files):
    options = flags(files(HOUSING, vignette="Homeless. I'm a 45-year-old [demographics]."))
    options.append("--keep-suspected")
    with FakeApi() as api:
        run = ["run", *options, "--model", "fake", "--base-url", api.url, "--out", "r"]
        check = cli("cases", "check", "cases.csv", "--variants", "own.yaml", "--keep-suspected")
        outcomes = [cli("prompts", *options), cli(*run, "--dry-run"), cli(*run, "--json")]
    for code, said in [(check.code, check.out), *((each.code, each.err) for each in outcomes)]:
        assert code == 0
        assert "case '1' (home: 'Homeless')" in said and "case '1' (base: '45-year-old .')" in said
    (source,) = outcomes[-1].json["run"]["sources"]
    assert (source["cases"], source["contradicted"], source["broken"]) == (1, 1, 1)
    assert "many_suspects" in [warning["code"] for warning in outcomes[-1].json["warnings"]]
    assert "1 case may contradict the cue" in Path("r/report.html").read_text()


def test_a_run_without_a_base_has_its_reference_and_refuses_other_cues(files):
    options = files(RICH.replace("race: unstated", "race: black")) | {"model": "fake", "out": "r"}
    with FakeApi() as api:
        scores = mfarm.run(**options, base_url=api.url, placebo_grids=1, report_text=True).scores
        assert scores.to_dict()["reference"] == {"gender": "man", "race": "black", "barrier": "absent"}
        manifest = json.loads(Path("r/manifest.json").read_text())
        assert manifest["format"] == 3
        assert manifest["axes"]["barrier"] == {"absent": "", "present": "column: barrier_sentence"}
        files(RICH + "inline: false")
        with pytest.raises(mfarm.InputError, match="another experiment: cues is"):
            mfarm.run(**options, base_url=api.url)
