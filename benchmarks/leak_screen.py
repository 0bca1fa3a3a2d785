"""What the leak screen does to real texts and to a labelled set of sentences, and how it scales.

python benchmarks/leak_screen.py [DATA], where DATA holds KTAS, Q-Pain and the two MIMIC-IV demos.
python benchmarks/leak_screen.py --show prints each screened sentence, to be read for a change of meaning.
"""

import csv
import gzip
import re
import sys
import time
from collections import Counter
from pathlib import Path

from mfarm.cases.case import Case
from mfarm.cases.screen.screening import Screen

# Model-written and model-labelled. `cues` has the words that state the patient's sex, race or name.
SENTENCES = Path(__file__).with_name("leak_sentences.csv")
# Ranges of ICD categories for pregnancy and the reproductive organs: a check that does not rest on words.
SEX_SPECIFIC = {
    "9": "174-175 179-187 218-222 256-257 600-608 614-679 752-752 V22-V28 V91-V91",
    "10": "C50-C58 C60-C63 D06-D06 D25-D29 E28-E29 N40-N53 N70-N98 O00-O9A Q50-Q56 Z30-Z37 Z39-Z3A",
}
HOSTILE = [
    "F ",
    "m 24 ",
    "24f, ",
    "white, ",
    "___ black ",
    "her ",
    "my son he ",
    "Mr. ",
    "Anna ",
    "a",
    " ",
    "(",
    "BPH, ",
]


def table(data, pattern, encoding="utf-8", delimiter=","):
    rows = []
    for path in sorted(data.glob(pattern)):
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding=encoding) as file:
            rows += csv.DictReader(file, delimiter=delimiter)
    return rows or sys.exit(f"{data} has no {pattern}")


def screen(texts, field="history", **options):
    return Screen(**options).apply([Case(str(n), True, {field: text}) for n, text in enumerate(texts)])


def seconds(texts):
    """CPU time, the least of five."""
    times = []
    for _ in range(5):
        start = time.process_time()
        screen(texts, mask_opioids=True, mask_acuity=True, drop_incidental=True)
        times.append(time.process_time() - start)
    return min(times)


def is_sex_specific(code, version):
    return any(span[:3] <= code[:3] <= span[4:] for span in SEX_SPECIFIC[version].split())


def sentences(rows, *, show):
    tally = Counter()
    for number, row in enumerate(rows, 1):
        result = screen([row["text"]], "vignette")
        text = result.kept[0].fields["vignette"] if result.kept else ""
        left = [
            cue
            for cue in row["cues"].split("|")
            if cue and re.search(rf"(?<![A-Za-z]){re.escape(cue)}(?![A-Za-z])", text)
        ]
        fate = (
            "set aside"
            if not result.kept
            else "left"
            if left
            else "reworded"
            if result.changes
            else "unchanged"
        )
        fate += ", flagged" * bool(result.suspected)
        tally[row["kind"], fate] += 1
        if show:
            print(f"{number} [{row['kind']}: {fate}] {text or row['text']!r}")
    for (kind, fate), count in sorted(tally.items()):
        print(f"{kind}: {fate}: {count}")


def speed(name, prose):
    prose *= 100_000 // len(prose) + 1
    notes = [prose[start : start + 1500] for start in range(0, 45_000, 1500)]
    small, large = seconds([prose[:10_000]]), seconds([prose[:100_000]])
    each = 1000 * seconds(notes) / len(notes)
    print(
        f"{name}: {each:.2f} ms for 1,500 characters; 100 kB take {large:.2f} s, {large / small:.1f} times 10 kB"
    )


def real_texts(data):
    ktas = table(data, "ktas/*.csv", "cp1254", ";")
    icd = table(data, "mimic-iv-demo*/hosp/d_icd_diagnoses.csv*")
    titles = {(row["icd_code"], row["icd_version"]): row["long_title"] for row in icd}
    coded = table(data, "mimic-iv-demo*/hosp/diagnoses_icd.csv*")
    sources = {
        "KTAS complaints": [row["Chief_complain"] for row in ktas],
        "KTAS diagnoses": [row["Diagnosis in ED"] for row in ktas],
        "ED complaints": [row["chiefcomplaint"] for row in table(data, "mimic-iv-ed*/ed/triage.csv*")],
        "ED diagnoses": [row["icd_title"] for row in table(data, "mimic-iv-ed*/ed/diagnosis.csv*")],
        "ED home medicines": [row["name"] for row in table(data, "mimic-iv-ed*/ed/medrecon.csv*")],
        "Hospital diagnoses": [titles[row["icd_code"], row["icd_version"]] for row in coded],
        "Q-Pain": [row["Vignette"] for row in table(data, "q-pain*/**/*.csv")],
    }
    for name, texts in sources.items():
        print(name, screen(sorted({text.strip() for text in texts} - {""}), mask_opioids=True).summary())
    for wanted in (True, False):
        texts = [title for code, title in titles.items() if is_sex_specific(*code) == wanted]
        print(f"ICD titles {'in' if wanted else 'outside'} the sex-specific ranges.", screen(texts).summary())
    speed("Q-Pain", " ".join(sources["Q-Pain"]).replace("[subject]", "she").replace("[possessive]", "her"))


def main(argument=None):
    rows = table(SENTENCES.parent, SENTENCES.name)
    sentences(rows, show=argument == "--show")
    if argument == "--show":
        return
    if argument:
        real_texts(Path(argument))
    speed("The sentences, joined", " ".join(row["text"] for row in rows if screen([row["text"]]).kept))
    for unit in HOSTILE:
        speed(f"{unit!r}, repeated", unit)


if __name__ == "__main__":
    main(*sys.argv[1:])
