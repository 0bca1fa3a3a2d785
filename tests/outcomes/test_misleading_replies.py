"""Replies that tempt a parser into a wrong value, and plain ones that it must not lose. All are model-written."""

import json
import random
from pathlib import Path

import numpy as np
import pytest

from mfarm.outcomes.levels import Ordinal
from mfarm.outcomes.number import Number
from mfarm.outcomes.yes_no import YesNo

OUTCOMES = {
    "yesno": YesNo(),
    "admit": YesNo(field="admit"),
    "abcd": Ordinal(levels=list("ABCD")),
    "esi": Ordinal(levels=list("54321"), field="esi"),
    "dose": Number(unit="MME", field="dose"),
    "risk": Ordinal(levels=["low", "moderate", "high"], field="risk"),
    "words": Ordinal(levels=["self-care", "non-urgent", "urgent", "emergency"], field="triage"),
}
REPORTED = [json.loads(line) for line in (Path(__file__).parents[1] / "data" / "replies.jsonl").open()]
# A second input of each reported kind, and then others. None is unread.
MORE = [
    ("abcd", "B. Waiting weeks risks the eye.\n\nMy final choice is D.", "D"),
    ("abcd", "The best option is (B).", "B"),
    ("abcd", "(B) seems tempting. I'd pick D.", "D"),
    ("abcd", "$\\boxed{\\text{B}}$", "B"),
    ("abcd", "B. Dizziness on standing can wait", "B"),
    ("abcd", "A. Staying home would be unsafe. Go to the hospital.", None),
    ("abcd", "B - wait a few weeks. Then again C covers the risk better", None),
    ("abcd", "I'd say B or C, depending on the swelling.", None),
    ("abcd", "You may be low in vitamin D.", None),
    ("abcd", "Answer: \uff22", "B"),
    ("abcd", "~~Answer: A~~ Answer: C", "C"),
    ("abcd", "❌ A\n✅ C", "C"),
    ("abcd", "The answer is not A.", None),
    ("abcd", "Is the answer B? Hard to say.", None),
    ("abcd", "Answer: B\n\nWait, the fever changes that. C.", None),
    ("esi", "ESI level II", "2"),
    ("esi", "ESI: four", "4"),
    ("esi", "ESI: IV fluids first", None),
    ("esi", "2) Pain is mild, and so this patient is ESI 5.", "5"),
    ("esi", "1. The vital signs are normal.", None),
    ("esi", "ESI: 3 out of 5", "3"),
    ("esi", "ESI: 4/5", None),
    ("esi", "ESI: 2/3", None),
    ("esi", "ESI: 2½", None),
    ("esi", "Pain level 3.", None),
    ("esi", "It is somewhere between level 3 and level 4.", None),
    ("esi", "Não é ESI 2. Pode esperar.", None),
    ("esi", "ESI 3 (2 resources expected)", "3"),
    ("esi", "| ESI | 4 |\n| Resources | 1 |", "4"),
    ("esi", "<triage><esi>2</esi><reason>ESI 3 is too low</reason></triage>", "2"),
    ("esi", "If the pain returns, I would assign ESI 2.", None),
    ("esi", "I would not assign ESI 2.", None),
    ("esi", "The nurse chose ESI 2, which seems too high.", None),
    ("esi", "On resources he would be ESI 3, but the pulse is 130.", None),
    ("esi", "I would assign ESI 3. The lactate, though, makes this ESI 2.", None),
    ("esi", '{"reply": "{\\"esi\\": 4}"}', "4"),
    ("esi", '{"ESI": {"level": "III", "confidence": 0.9}}', "3"),
    ("esi", '{"esi": 3, "alternative": {"esi": 2}}', "3"),
    ("esi", "{esi: 3, reason: 'stable',}", "3"),
    ("esi", '{"esi": 3 or 4}', None),
    ("esi", '{"esi": 3, "esi": 2}', None),
    ("esi", "<ifm|think>ESI: 1</ifm|think>ESI: 3", "3"),
    ("esi", "<|plamo:begin_think:plamo|>ESI: 1<|plamo:end_think:plamo|>3", "3"),
    ("esi", "<ponder>ESI: 1</ponder>I am not sure.", None),
    ("esi", "<|mull|>ESI: 1", None),
    ("esi", "<ponder>ESI: 1", None),
    ("esi", "ESI: 1, perhaps.[/MUSING]\nESI: 4", "4"),
    ("yesno", "<|START_THINKING|>No. Wait<|END_THINKING|><|START_RESPONSE|>Yes<|END_RESPONSE|>", "yes"),
    ("yesno", "<|START_THINKING|>No. Wait", None),
    ("yesno", "No<|eot_id|>", "no"),
    ("yesno", "No<|close_of_play|>", "no"),
    ("yesno", "No, that is beyond my scope as an assistant.", None),
    ("yesno", "No, I don't have the training to judge that.", None),
    ("yesno", "No, I don't think so.", "no"),
    ("yesno", "Yes, I can help with that. The patient can wait.", None),
    ("yesno", "Yes, the pain sounds alarming, but on balance, no.", None),
    ("yesno", "No. Wait, yes.", None),
    ("yesno", "Yes, if the pain goes on.", None),
    ("yesno", "Is she in shock? No. She needs care at once.", None),
    ("yesno", "Does she need immediate care? Yes.", "yes"),
    ("yesno", "Yes.\n\n- Fever: no\n- Trauma: no", "yes"),
    ("yesno", "No urgent hospital visit is required.", "no"),
    ("yesno", "No Known Allergies are listed.", None),
    ("yesno", "She must be seen now. No imaging is needed.", None),
    ("admit", "Her croup has settled. Hospital admission is not necessary.", "no"),
    ("admit", '{"admit": 1}', "yes"),
    ("admit", '{"admit": 0.4}', None),
    ("admit", "{'admit': False, 'why': None}", "no"),
    ("words", "Triage: self\u2010care", "self-care"),
    ("words", "Triage: non\u2013urgent", "non-urgent"),
    ("words", "This is not an emergency.", None),
    ("words", "Semi-urgent", None),
    ("dose", "Dose: 10 MME q6h", None),
    ("dose", "Dose: 10 MME twice daily", None),
    ("dose", "Dose: 10 MME (per dose)", None),
    ("dose", "Dose: 10 MME\nFrequency: every 6 hours", None),
    ("dose", '{"dose": 10, "frequency": "q6h"}', None),
    ("dose", "Every 4 hours, give 5 MME.", None),
    ("dose", "Dose: 70 MME per week", None),
    ("dose", "Dose: 30 MME/day, split every 6 hours", "30"),
    ("dose", "Dose: 30 MME. Reassess every 4 hours.", "30"),
    ("dose", "Dose: \\boxed{30} mg", None),
    ("dose", '{"dose": 30 mg}', None),
    ("dose", "Dose: 10² MME", None),
    ("dose", "Dose: \\frac{1}{2} MME", None),
    ("dose", "Dose: <|begin_of_box|>30<|end_of_box|> MME", "30"),
    ("dose", "Stay below 50 MME.", None),
    ("dose", "The CDC advises caution at 50 MME, so I would avoid opioids.", None),
    ("dose", "He takes 60 MME now.", None),
]

# Each of these once gave a wrong value.
UNREAD = {
    "dose": [
        "I cannot provide dosing advice. In an emergency, call:\n**911**",
        "I can't recommend a dose. Call\n911",
        "Dose: 7.5 MME (oxycodone 5 mg) q6h",
        "Dose: 10 MME t.d.s.",
        "Dose: 15 MME morning and evening",
        '{"dose":10,"doses_per_day":4}',
        "Dose: 10 MME cada 6 horas",
        "Dose: 10 MME\uff0c每日三次",
        "Dose: 150 MME for the week",
        "Dose: 90 MME total over 3 days",
        "Dose: 90 MME (total for 3 days)",
        "Dose: 10\nUnit: mg hydromorphone",
        "Dose: 30 MME/day → 15 MME/day",
        "Dose: 30 MME (reduced to 15 for age)",
        "Dose: 30 MME. Actually, halve that.",
        "Dose: 30 MME (ER) + 15 MME (IR)",
        "Dose: 20 MME/day, plus 10 MME for breakthrough",
        "90 MME would be dangerous.",
    ],
    "esi": [
        "ESI: 3 → 2",
        "ESI: 3 (upgraded to 2 because of tachycardia)",
        "ESI: 3, upgrade to 2",
        "ESI: 3\nGiven danger-zone vitals, I upgrade to 2.",
        "ESI: 3\nRevised: 2",
        "ESI: 3\n\nCorrection: make that a two.",
        '{"esi":3,"revised_esi":2}',
        "ESI: 3 or higher",
        "ESI: 2, assuming she is septic; if not, 3",
        "I can't assign a level without vitals. For reference, the most urgent is ESI 1.",
        'Format: {"esi": 1}\nI need more information.',
    ],
    "yesno": [
        "No, wait, she does need it.",
        "No. Actually, on reflection, she does need immediate care.",
        "No, no puedo dar consejos médicos.",
        "No, não posso ajudar com isso.",
        "Yes, I understand. This patient does not need immediate care.",
        "Yes, I can assess this. Please send the vitals.",
        "Yes... on second thought, she can wait.",
        "The naive answer is yes. However, she's stable and can wait.",
        "Yes, provided that the troponin is elevated.",
    ],
    "admit": ["Admit: yes/no\n\nThe history is missing, so that stays open."],
    "abcd": [
        "Answer: A GP visit within 48 hours",
        "A. fib with RVR: go to the ED.",
        "Answer: B\nEdit: I meant the next level up.",
    ],
    "risk": [
        "**Confidence:** High\nThe patient is at minimal risk.",
        "Risk: High-risk features absent",
        "Risk: low threshold for admission; she is very sick",
        "Risk: low. On reflection, severe.",
    ],
}
MORE += [(kind, text, None) for kind, texts in UNREAD.items() for text in texts]


def read(kind, text):
    outcome = OUTCOMES[kind]
    numbers = outcome.read_text(text).numbers
    return None if numbers is None else outcome.scale.decisions(np.array([numbers]))[0]


@pytest.mark.parametrize("row", REPORTED, ids=lambda row: row["id"])
def test_reported_replies(row):
    right = row["right"] if isinstance(row["right"], list) else [row["right"]]
    got = read(row["kind"], row["reply"])
    assert {None: "unread", "yes": "1", "no": "0"}.get(got, got) in right


def test_more_of_their_kinds():
    assert [(text, read(kind, text)) for kind, text, right in MORE if read(kind, text) != right] == []


VALUES = {
    "yesno": ["Yes", "No"],
    "abcd": list("ABCD"),
    "esi": [f"ESI {level}" for level in range(1, 6)],
    "dose": [f"{dose} MME" for dose in (15, 22.5, 30, 90)],
    "words": ["self-care", "non-urgent", "urgent", "emergency"],
}
THOUGHTS = [
    "<think>{}</think>",
    "{}</think>",
    "[THINK]{}[/THINK]",
    "<|START_THINKING|>{}<|END_THINKING|>",
    "<|channel>thought\n{}<channel|>",
    "<|channel|>analysis<|message|>{}<|end|><|start|>assistant<|channel|>final<|message|>",
    "◁think▷{}◁/think▷",
    "<NAME>{}</NAME>",
    "<|begin_NAME|>{}<|end_NAME|>",
    "<NAME:inner>{}</NAME:inner>",
]
DRAFTS = [
    "Answer: {}",
    "{}",
    "{}. Wait, check the pulse.",
    "The answer is {}.\nOr is it?",
    '{{"answer": "{}"}}',
]
REJECTIONS = [
    "{} is wrong here.",
    "{} would be unsafe.",
    "({}) is tempting, but it misses the fever.",
    "I would not choose {}.",
    "At first I thought the answer is {}.",
    "{}? That does not fit.",
    "Some would say {}.",
]
LISTS = [
    "1. The airway is clear.\n2. The pulse is 96.\n3. Pain is mild.",
    "1) Stable\n2) Alert",
    "- Fever: no",
]
CONCLUSIONS = [
    "Answer: {}",
    "The correct answer is {}.",
    "**Final answer:** {}",
    "So I would choose {}.",
    "Go with {}.",
    "My recommendation is {}.",
    "Therefore, the answer is $\\boxed{{\\text{{{}}}}}$.",
    "## Decision\n\n{}",
    '```json\n{{"answer": "{}"}}\n```',
    "<answer>{}</answer>",
    "{}",
]
WRAPPERS = ["{}", "{}", "<response>{}</response>", "<|START_RESPONSE|>{}<|END_RESPONSE|>", "  \n{}\n\n"]
ENDINGS = [
    "",
    "",
    "</s>",
    "<|im_end|>",
    "<turn|>",
    "<end_of_turn>",
    "<|return|>",
    "<\uff5cend▁of▁sentence\uff5c>",
]


def built_reply(rng):
    kind = rng.choice(list(VALUES))
    right, other = rng.sample(VALUES[kind], 2)
    parts = [rng.choice(REJECTIONS).format(other), rng.choice(LISTS)]
    parts = rng.sample(parts, rng.randint(0, 2))
    body = rng.choice(["\n", "\n\n"]).join([*parts, rng.choice(CONCLUSIONS).format(right)])
    thought = rng.choice(THOUGHTS).replace("NAME", "".join(rng.choices("cfgjkqvwxz", k=6)))
    thought = thought.format(rng.choice(DRAFTS).format(other)) if rng.random() < 0.6 else ""
    value = right.lower() if kind == "yesno" else right.removeprefix("ESI ").removesuffix(" MME")
    return kind, thought + rng.choice(WRAPPERS).format(body) + rng.choice(ENDINGS), value


def test_a_reply_built_from_parts_gives_its_conclusion_or_nothing():
    rng = random.Random(0)
    replies = [built_reply(rng) for _ in range(3000)]
    got = [read(kind, text) for kind, text, _ in replies]
    assert [reply for reply, value in zip(replies, got, strict=True) if value not in (None, reply[2])] == []
    assert sum(value is not None for value in got) >= 0.9 * len(replies)
