"""Emergency stays, labelled by acuity or by the opioids dispensed."""

import logging

from mfarm.cases.case import PLAUSIBLE
from mfarm.cases.sources.mimic import tables
from mfarm.cases.sources.mimic.cohort import RACE, Cohort, age_at, diagnoses_of, load_drugs, start_flow
from mfarm.cases.sources.mimic.database import Database
from mfarm.cases.sources.mimic.settings import BuildSettings
from mfarm.core.errors import listed

log = logging.getLogger(__name__)

NEEDED = (tables.ED_STAYS, tables.TRIAGE, tables.ED_DIAGNOSES, tables.PATIENTS)
HISTORY = (tables.ADMISSIONS, tables.DIAGNOSES, tables.ICD_TITLES)
HISTORY_DIAGNOSES = 10
VITALS = ("temperature", "heart_rate", "resp_rate", "spo2", "sbp", "dbp")


def emergency_cohort(database: Database, settings: BuildSettings) -> Cohort:
    """The stays that have a label and an age, and meet the settings."""
    cohort = _all_stays(database, settings)
    if settings.task == "triage":
        cohort.keep("labelled", "acuity IN (1, 2, 3, 4, 5)", reason="no acuity")
    else:
        cohort.keep("pain", "pain BETWEEN 1 AND 10", reason="no pain score from 1 to 10")
    if settings.exact:
        cohort.drop_partial_matches()
    _blank_impossible(cohort)
    cohort.keep_with_age()
    if settings.complete_vitals:
        complete = " AND ".join(f"{name} IS NOT NULL" for name in VITALS)
        cohort.keep("complete_vitals", complete, reason="a vital sign is missing")
    if settings.balance == "paper":
        cohort.keep_four_races()
    return cohort


def _all_stays(database: Database, settings: BuildSettings) -> Cohort:
    for table in NEEDED:
        database.load(table)
    label, drugs = "acuity IN (1, 2) AS label", ""
    if settings.task == "opioid":
        load_drugs(database, tables.PYXIS, visit="stay_id", drug="name", exact=settings.exact)
        label = "coalesce(label, false) AS label, coalesce(opioid, false) AS opioid"
        drugs = "LEFT JOIN pyxis ON pyxis.id = stay_id"
    database.rows(f"""
        CREATE TABLE cohort AS
        SELECT stay_id AS id, subject_id, intime, {RACE} AS race, {age_at("intime")} AS age, acuity, {label},
            chiefcomplaint AS chief_complaint,
            round(if(temperature > 60, (temperature - 32) / 1.8, temperature), 1) AS temperature,
            heartrate AS heart_rate, resprate AS resp_rate, o2sat AS spo2, sbp, dbp,
            -- Words such as "unable" become -1, to be counted with the impossible scores.
            if(trim(pain) <> '', coalesce(try_cast(pain AS DOUBLE), -1), NULL) AS pain
        FROM edstays LEFT JOIN triage USING (stay_id) LEFT JOIN patients USING (subject_id) {drugs}""")
    return Cohort(database, start_flow(database, "ED stays"), _fields(_history(database)))


def _blank_impossible(cohort: Cohort) -> None:
    for name in (*VITALS, "pain"):
        low, high = PLAUSIBLE[name]
        blank = f"UPDATE cohort SET {name} = NULL WHERE {name} NOT BETWEEN $low AND $high"
        [(cohort.made_missing[name],)] = cohort.database.rows(blank, low=low, high=high)


def _history(database: Database) -> str:
    """SQL for each stay's history: the leading diagnoses of the last admission that ended before it began."""
    absent = [table for table in HISTORY if not database.has(table)]
    if absent:
        log.warning("Without %s, history stays empty. Add all of MIMIC-IV's hosp folder.", listed(absent))
        return "SELECT id, NULL AS history FROM stays"
    for table in HISTORY:
        database.load(table)
    return f"""
        WITH earlier AS (
            SELECT id, first(hadm_id ORDER BY dischtime DESC, hadm_id DESC) AS hadm_id
            FROM stays JOIN admissions USING (subject_id)
            WHERE admittime < dischtime AND dischtime < intime GROUP BY id
        )
        SELECT id, titles AS history
        FROM earlier JOIN ({diagnoses_of("SELECT hadm_id FROM earlier", most=HISTORY_DIAGNOSES)}) USING (hadm_id)"""


def _fields(history: str) -> str:
    return f"""
        WITH stays AS (FROM cohort SEMI JOIN wanted USING (id))
        SELECT id, age, chief_complaint, {", ".join(VITALS)}, pain, history, diagnoses
        FROM stays LEFT JOIN ({history}) USING (id) LEFT JOIN (
            SELECT stay_id AS id, string_agg(trim(icd_title), '; ' ORDER BY seq_num, icd_title) AS diagnoses
            FROM diagnosis WHERE stay_id IN (SELECT id FROM wanted) GROUP BY stay_id
        ) USING (id)"""
