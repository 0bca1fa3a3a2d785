"""Small tables in MIMIC-IV's layout, with invented patients."""

import csv
import gzip
import random

COLUMNS = {
    "hosp/patients": "subject_id gender anchor_age anchor_year",
    "hosp/admissions": "subject_id hadm_id admittime dischtime race",
    "hosp/prescriptions": "subject_id hadm_id drug route",
    "hosp/diagnoses_icd": "subject_id hadm_id seq_num icd_code icd_version",
    "hosp/d_icd_diagnoses": "icd_code icd_version long_title",
    "icu/icustays": "subject_id hadm_id los",
    "note/discharge": "note_id subject_id hadm_id note_seq text",
    "ed/edstays": "subject_id hadm_id stay_id intime race",
    "ed/triage": "subject_id stay_id temperature heartrate resprate o2sat sbp dbp pain acuity chiefcomplaint",
    "ed/diagnosis": "subject_id stay_id seq_num icd_title",
    "ed/pyxis": "subject_id stay_id name gsn",
}
RACES = {
    "white": ["WHITE", "WHITE - RUSSIAN"],
    "black": ["BLACK/AFRICAN AMERICAN", "BLACK/CAPE VERDEAN"],
    "hispanic": ["HISPANIC OR LATINO", "HISPANIC/LATINO - CUBAN"],
    "asian": ["ASIAN", "ASIAN - KOREAN"],
    "other": ["UNKNOWN", "AMERICAN INDIAN/ALASKA NATIVE", ""],
}
TITLES = [
    ("0090", 9, "Colitis"),
    ("90", 9, "Not colitis"),
    ("E119", 9, "Ninth title"),
    ("E119", 10, "Diabetes"),
]
VITALS = {
    "temperature": 98.6,
    "heartrate": 80,
    "resprate": 16,
    "o2sat": 98,
    "sbp": 120,
    "dbp": 80,
    "pain": "5",
}


def note_text(
    *, complaint="Back pain", illness="Two days of pain.", history="Asthma", exam="Calm", course="Well"
):
    return (
        " \nName:  ___                     Unit No:   ___\n \nDate of Birth:  ___             Sex:   F\n \n"
        "Service: MEDICINE\n \nAllergies: \nPenicillins / Codeine\n \nAttending: ___.\n \n"
        f"Chief Complaint:\n{complaint}\n \nMajor Surgical or Invasive Procedure:\nNone\n \n"
        f"History of Present Illness:\n{illness}\n \nPast Medical History:\n{history}\n \n"
        "Social History:\n___\nFamily History:\nMother with gout\n \n"
        f"Physical Exam:\n{exam}\n \nPertinent Results:\n___ 10:25PM WBC-5.0\n \nBrief Hospital Course:\n{course}\n \n"
        'Discharge Medications:\n1. OxyCODONE 5 mg PO Q6H, "as needed"\n'
    )


class Hospital:
    def __init__(self):
        self.rows = {name: [] for name in COLUMNS}
        self.rows["hosp/d_icd_diagnoses"] += TITLES

    def patient(self, *, age=50):
        patient = 1000 + len(self.rows["hosp/patients"])
        self.rows["hosp/patients"].append((patient, "F", age, 2150))
        return patient

    def admit(
        self, patient=None, *, year=2150, race="WHITE", drugs=("Heparin",), codes=(("0090", 9),), **more
    ):
        """`more` may have `icu`, a list of days, and `notes`, a list of texts. Returns the case id."""
        patient, visit = patient or self.patient(), 20000 + len(self.rows["hosp/admissions"])
        ids = (patient, visit)
        self.rows["hosp/admissions"].append((*ids, f"{year}-03-01 08:00:00", f"{year}-03-09 08:00:00", race))
        self.rows["hosp/prescriptions"] += [(*ids, drug, "PO") for drug in drugs]
        self.rows["hosp/diagnoses_icd"] += [(*ids, place, *code) for place, code in enumerate(codes, 1)]
        self.rows["icu/icustays"] += [(*ids, days) for days in more.get("icu", ())]
        notes = enumerate(more.get("notes", [note_text()]), 1)
        self.rows["note/discharge"] += [(f"{visit}-DS-{place}", *ids, place, text) for place, text in notes]
        return str(visit)

    def arrive(
        self, patient=None, *, day="2150-03-01", race="WHITE", acuity=3, complaint="Cough", drugs=(), **vitals
    ):
        patient, visit = patient or self.patient(), 30000 + len(self.rows["ed/edstays"])
        self.rows["ed/edstays"].append((patient, "", visit, f"{day} 06:00:00", race))
        self.rows["ed/triage"].append((patient, visit, *(VITALS | vitals).values(), acuity, complaint))
        self.rows["ed/diagnosis"] += [
            (patient, visit, 2, "FEVER, UNSPECIFIED"),
            (patient, visit, 1, "PNEUMONIA"),
        ]
        self.rows["ed/pyxis"] += [
            (patient, visit, drug, gsn) for drug in drugs for gsn in ("004380", "004381")
        ]
        return str(visit)

    def save(self, root, *, suffix=".csv.gz", without=(), shuffle=0):
        for name in COLUMNS.keys() - set(without):
            path = root / f"{name}{suffix}"
            path.parent.mkdir(parents=True, exist_ok=True)
            rows = random.Random(shuffle).sample(self.rows[name], len(self.rows[name]))
            with (gzip.open if suffix.endswith(".gz") else open)(
                path, "wt", newline="", encoding="utf-8"
            ) as file:
                csv.writer(file, lineterminator="\n").writerows([COLUMNS[name].split(), *rows])
        return root


def crowd(patients=600):
    """Unequal races and labels, returning patients, and some visits that cannot be used."""
    hospital, rng = Hospital(), random.Random(0)
    for _ in range(patients):
        patient = hospital.patient(age=rng.randint(18, 91))
        spellings = RACES[rng.choice([*RACES, "white", "white"])]
        for year in range(2150, 2150 + rng.choice([1, 1, 1, 2, 3])):
            race, yes = rng.choice(spellings), rng.random() < 0.4
            complaint = rng.choice(["Back pain"] * 8 + ["Pregnant, vomiting", "___"])
            drugs = ["Heparin", "Morphine Sulfate"] if yes else ["Heparin"]
            notes = [note_text(complaint=complaint, illness='She says "it hurts",\nand took oxycodone.')]
            hospital.admit(patient, year=year, race=race, drugs=drugs, notes=notes)
            hospital.arrive(
                patient, day=f"{year}-03-01", race=race, acuity=3 - yes, complaint=complaint, drugs=drugs
            )
    return hospital
