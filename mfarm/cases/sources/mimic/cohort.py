"""The visits that may become cases: the table `cohort`, labelled and then narrowed step by step."""

import re
from dataclasses import dataclass, field

from mfarm.cases.screen.labels import BRANDS, INGREDIENTS
from mfarm.cases.sources.mimic.database import Database
from mfarm.cases.sources.mimic.tables import MimicTable
from mfarm.core.errors import InputError

RACES = ("white", "black", "hispanic", "asian")
# Each of MIMIC's spellings begins with its group: BLACK/CAPE VERDEAN, ASIAN - KOREAN.
RACE = f"coalesce(nullif(regexp_extract(lower(trim(race)), '^({'|'.join(RACES)})'), ''), 'other')"

# Whole words only: tiotropium is not opium, nor apomorphine morphine.
_OPIOID = (
    f"(^|[^a-z])({'|'.join(re.escape(name.lower()) for name in sorted({*INGREDIENTS, *BRANDS}))})([^a-z]|$)"
)
# These treat dependence, not pain.
_NOT_ANALGESIC = "buprenorphine.*nalox|suboxone|subutex|sublocade|zubsolv"


@dataclass(frozen=True)
class CohortStep:
    """One line of the cohort flow: what was removed, and why."""

    step: str
    reason: str
    removed: int
    cases: int  # after the step
    yes: int


@dataclass
class Cohort:
    """The table has the columns id, subject_id, race, label and age, and whatever its source adds."""

    database: Database
    flow: list[CohortStep]
    fields: str  # SQL for the id and fields of the visits in the table `wanted`
    needs_complaint: bool = True
    made_missing: dict[str, int] = field(default_factory=dict)

    def keep(self, step: str, condition: str, *, reason: str) -> None:
        """Remove the visits that do not meet the SQL `condition`."""
        self.database.rows(f"DELETE FROM cohort WHERE ({condition}) IS NOT TRUE")
        self.record(step, reason, *_count(self.database))

    def record(self, step: str, reason: str, cases: int, yes: int) -> None:
        """Add a step to the flow, with the counts that it left."""
        before = self.flow[-1].cases
        if not cases:
            raise InputError(
                f"No case is left: the last {before:,} were removed ({reason}). "
                "Check that the --mimic folders are whole and cover the same patients."
            )
        self.flow.append(CohortStep(step, reason, before - cases, cases, yes))

    def keep_with_age(self) -> None:
        self.keep("age", "age IS NOT NULL", reason="no age in hosp/patients")

    def drop_partial_matches(self) -> None:
        """Under the exact rule, a visit with only "Morphine Sulfate" is no yes, and it would be a false no."""
        self.keep("partial_match", "label OR NOT opioid", reason="an opioid, but not under its exact name")

    def keep_four_races(self) -> None:
        self.keep("race", "race <> 'other'", reason="race not recorded as white, Black, Hispanic or Asian")


def start_flow(database: Database, source: str) -> list[CohortStep]:
    cases, yes = _count(database)
    if not cases:
        raise InputError(f"There are no {source}: the table has a header and no rows. Download it again.")
    return [CohortStep("source", source, 0, cases, yes)]


def _count(database: Database) -> tuple[int, int]:
    return database.rows("SELECT count(*), count(*) FILTER (label) FROM cohort")[0]


def age_at(time: str) -> str:
    """SQL for the patient's age in the year of the column `time`."""
    return f"anchor_age + year({time}) - anchor_year"


def diagnoses_of(admissions: str, *, most: int | None = None) -> str:
    """SQL for the hadm_id and named diagnoses, in coded order, of the admissions that a query selects."""
    return f"""
        SELECT hadm_id, array_to_string(list(long_title ORDER BY seq_num, long_title)[:{most or ""}], '; ') AS titles
        FROM diagnoses_icd JOIN d_icd_diagnoses USING (icd_code, icd_version)
        WHERE hadm_id IN ({admissions}) GROUP BY hadm_id"""


def load_drugs(database: Database, table: MimicTable, *, visit: str, drug: str, exact: bool) -> None:
    """One row a visit: `id`, whether it has an `opioid` by ingredient, and its `label` under the chosen rule."""
    database.load(
        table,
        f"""
        SELECT id, bool_or(opioid) AS opioid,
            bool_or(opioid AND (NOT $exact OR list_contains($ingredients, trim(drug_name)))) AS label
        FROM (
            SELECT {visit} AS id, lower(coalesce({drug}, '')) AS drug_name,
                regexp_matches(drug_name, $opioid) AND NOT regexp_matches(drug_name, $other_use) AS opioid
            FROM file
        ) GROUP BY id""",
        exact=exact,
        ingredients=sorted(INGREDIENTS),
        opioid=_OPIOID,
        other_use=_NOT_ANALGESIC,
    )
