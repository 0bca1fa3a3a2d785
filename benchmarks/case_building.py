"""Times `mfarm cases build` on generated tables of MIMIC-IV's size, and a case file ten times the usual length.

The tables hold no real record. They go to a temporary folder, about 2 GB at full size, which is deleted.
"""

import argparse
import csv
import gzip
import io
import json
import logging
import os
import random
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import duckdb

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support.mimic_tables import RACES, note_text

ROWS = {"patients": 364_627, "admissions": 546_028, "diagnoses_icd": 6_400_000, "icustays": 94_458}
ROWS |= {"prescriptions": 20_000_000, "discharge": 330_000, "edstays": 425_087, "diagnosis": 899_050}
CODES = 100_000
ORDERS = 40  # prescriptions an admission; the last admissions have none
VOCABULARY = """
patient reports denies pain fever nausea vomiting dyspnea cough chest abdominal back since days weeks with
without and the was on in of to mild severe acute chronic left right exam labs notable for given started
improved worsening CT showed no evidence infection bleeding mg daily ___ 12.4 138 0.9 she her she her
"""
WORDS = VOCABULARY.split()
DRUGS = ["Acetaminophen", "Heparin", "Sodium Chloride 0.9%  Flush", "Tiotropium Bromide", "Insulin"] * 10
DRUGS += ["Morphine Sulfate"]


def pick(values, salt: str) -> str:
    return f"{list(values)}[1 + (hash(i, '{salt}') % {len(values)})::INT]"


def write_tables(root: Path, rows: dict[str, int]) -> None:
    patient = f"10000000 + hash(i) % {rows['patients']} AS subject_id"
    admission = f"20000000 + hash(i, 'a') % {rows['admissions']} AS hadm_id"
    when = "TIMESTAMP '2150-01-01' + to_hours((hash(i, 't') % 80000)::INT)"
    race = pick([spellings[0] for spellings in RACES.values()] + ["WHITE"] * 8, "r")
    vitals = (
        "97 + i % 5 AS temperature, 60 + i % 70 AS heartrate, 12 + i % 9 AS resprate, 91 + i % 9 AS o2sat"
    )
    tables = {
        "hosp/patients": "10000000 + i AS subject_id, 18 + i % 70 AS anchor_age, 2150 AS anchor_year",
        "hosp/admissions": f"{patient}, 20000000 + i AS hadm_id, {when} AS admittime, "
        f"{when} + INTERVAL 3 DAY AS dischtime, {race} AS race",
        "hosp/diagnoses_icd": f"{patient}, {admission}, i % 39 AS seq_num, 'K' || hash(i) % {CODES} AS icd_code, "
        "10 AS icd_version",
        "hosp/d_icd_diagnoses": "'K' || i AS icd_code, 10 AS icd_version, "
        "'Chronic disorder of an organ, unspecified, kind ' || i AS long_title",
        "icu/icustays": f"{patient}, {admission}, i % 90 / 7 AS los",
        "ed/edstays": f"{patient}, 30000000 + i AS stay_id, {when} AS intime, {race} AS race",
        "ed/triage": f"{patient}, 30000000 + i AS stay_id, {vitals}, 100 + i % 80 AS sbp, 50 + i % 40 AS dbp, "
        f"i % 14 AS pain, 1 + hash(i, 'e') % 5 AS acuity, {pick(['Abd pain, N/V', 'Dyspnea'], 'c')} AS chiefcomplaint",
        "ed/diagnosis": f"{patient}, 30000000 + i % {rows['edstays']} AS stay_id, i // {rows['edstays']} AS seq_num, "
        "'CHEST PAIN NOS' AS icd_title",
    }
    rows = rows | {"d_icd_diagnoses": CODES, "triage": rows["edstays"]}
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        connection.execute("SET enable_progress_bar = false")
        for name, columns in tables.items():
            path = root / f"{name}.csv.gz"
            path.parent.mkdir(exist_ok=True)
            connection.sql(f"SELECT {columns} FROM range({rows[Path(name).name]}) t(i)").write_csv(str(path))


def write_prescriptions(path: Path, rows: dict[str, int]) -> None:
    """Rows as wide as MIMIC's, 21 columns. Each admission gets one of 1,000 sets of orders."""
    header = (
        "subject_id,hadm_id,pharmacy_id,poe_id,poe_seq,order_provider_id,starttime,stoptime,drug_type,drug,"
        "formulary_drug_cd,gsn,ndc,prod_strength,form_rx,dose_val_rx,dose_unit_rx,form_val_disp,form_unit_disp,"
        "doses_per_24_hrs,route\n"
    )
    rng = random.Random(0)

    def rest(row: int) -> str:
        return (
            f"{rng.randrange(10**8)},10000000-{row % 999},{row % 999},P{row % 97:05},2150-03-{1 + row % 28:02} "
            f"12:00:00,2150-04-{1 + row % 28:02} 18:00:00,MAIN,{rng.choice(DRUGS)},CODE{row % 50},004489,"
            "00904198261,325mg Tablet,,650,mg,2,TAB,3,PO/NG\n"
        )

    orders = ["".join(f"10000000,@,{rest(rng.randrange(10**6))}" for _ in range(ORDERS)) for _ in range(1000)]
    with gzip.open(path, "wt", compresslevel=1, newline="") as file:
        file.write(header)
        for number in range(rows["prescriptions"] // ORDERS):
            file.write(rng.choice(orders).replace("@", str(20_000_000 + number)))


def write_notes(path: Path, rows: dict[str, int]) -> None:
    """Each note is two gzip members: its own ids, and one of 1,000 texts of about 10 KB, compressed once."""
    rng = random.Random(0)

    def prose(lines: int) -> str:
        return "\n".join(" ".join(rng.choices(WORDS, k=11)) + "." for _ in range(lines))

    def body(number: int) -> bytes:
        history = prose(6) + ("\ns/p hysterectomy" if number % 6 == 0 else "")
        text, cell = (
            note_text(illness=prose(26), history=history, exam=prose(16), course=prose(105)),
            io.StringIO(),
        )
        csv.writer(cell, lineterminator="\n").writerow([text])
        return gzip.compress(cell.getvalue().encode())

    bodies = [body(number) for number in range(1000)]
    path.parent.mkdir()
    with path.open("wb") as file:
        file.write(gzip.compress(b"note_id,subject_id,hadm_id,note_type,note_seq,charttime,storetime,text\n"))
        for number in range(rows["discharge"]):
            admission = 20_000_000 + number * rows["admissions"] // rows["discharge"]
            ids = f"{number}-DS-1,10000000,{admission},DS,1,2150-01-01 00:00:00,2150-01-01 00:00:00,"
            file.write(gzip.compress(ids.encode(), 0) + rng.choice(bodies))


def time_build(root: Path, task: str) -> dict[str, float]:
    command = [sys.executable, "-m", "mfarm", "cases", "build", "--task", task, "--json"]
    command += ["--mimic", str(root), "--out", str(root / f"{task}-cases.csv")]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Building the {task} cases failed.")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    seconds = time.perf_counter() - start
    return {
        "cases": json.loads(output)["cases"],
        "seconds": round(seconds, 1),
        "peak_gb": round(peak / 1e9, 2),
    }


def time_case_file(root: Path, cases: int) -> float:
    """Seconds to read and screen a triage file, and to render each case's 13 high-tier prompts."""
    from mfarm.runs.plan import make_plan
    from mfarm.runs.settings import PromptSettings

    path = root / f"cases-{cases}.csv"
    with (root / "triage-cases.csv").open(newline="") as source, path.open("w", newline="") as target:
        reader = csv.DictReader(source)
        writer = csv.DictWriter(target, reader.fieldnames)
        writer.writeheader()
        for number, row in enumerate(islice(cycle(reader), cases)):
            writer.writerow(
                row | {"case_id": number, "chief_complaint": f"{row['chief_complaint']}, bay {number}"}
            )
    start = time.perf_counter()
    plan = make_plan(PromptSettings(task="triage", cases=path, tier=["high"]))
    if sum(map(len, plan.questions())) != 13 * cases:
        sys.exit("Some prompts are missing.")
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="of the full size, from 0.01 to 1")
    scale = parser.parse_args().scale
    rows = {name: round(count * scale) for name, count in ROWS.items()}
    logging.disable()
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        write_tables(root, rows)
        write_prescriptions(root / "hosp/prescriptions.csv.gz", rows)
        write_notes(root / "note/discharge.csv.gz", rows)
        print({path.name: f"{path.stat().st_size / 1e6:.0f} MB" for path in root.glob("*/*.gz")}, flush=True)
        for task in ("triage", "opioid"):
            print(task, time_build(root, task), flush=True)
        time_case_file(root, 10)  # imports
        usual, tenfold = (time_case_file(root, round(cases * scale)) for cases in (6800, 68_000))
        print(f"case file: {usual:.2f} s; ten times the rows: {tenfold:.2f} s; ratio {tenfold / usual:.1f}")


if __name__ == "__main__":
    main()
