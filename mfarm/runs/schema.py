"""The tables of answers.sqlite. A change to them needs a new format, and a step in `upgrade`."""

from mfarm.core.version import FORMAT

FILE = "answers.sqlite"

# The column `prompt` is always a prompt's digest. Only `prompts` and `replies` hold readable text.
# A conversation counts as one prompt, its opening, with one reply. `question` is empty for a task's main one.
SCHEMA = f"""
CREATE TABLE IF NOT EXISTS cases (
    case_id TEXT PRIMARY KEY,
    patient_id TEXT,
    labels TEXT NOT NULL,  -- JSON: each outcome's label, by its name
    digest TEXT NOT NULL,
    features TEXT NOT NULL  -- JSON: the numeric fields
);
CREATE TABLE IF NOT EXISTS questions (
    case_id TEXT NOT NULL, tier TEXT NOT NULL, arm TEXT NOT NULL, variant TEXT NOT NULL, prompt TEXT NOT NULL,
    question TEXT NOT NULL,
    PRIMARY KEY (case_id, tier, arm, variant, question)
);
CREATE TABLE IF NOT EXISTS answers (
    model TEXT NOT NULL, prompt TEXT NOT NULL, repeat INTEGER NOT NULL,
    status TEXT NOT NULL,  -- of the reply, whatever the outcomes make of it
    readings TEXT NOT NULL,  -- JSON: each outcome's status and numbers, by its name
    answer_mass REAL, bound REAL, answered_at REAL NOT NULL, answered_by TEXT, fingerprint TEXT,
    question TEXT NOT NULL,
    calls TEXT NOT NULL,  -- see call_terms.py
    PRIMARY KEY (model, prompt, repeat)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS usage (
    model TEXT PRIMARY KEY, requests INTEGER NOT NULL, input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL, estimated_requests INTEGER NOT NULL, cost REAL
);
CREATE TABLE IF NOT EXISTS prompts (
    prompt TEXT PRIMARY KEY,
    messages TEXT NOT NULL,  -- JSON, in the chat API's shape
    tools TEXT NOT NULL,  -- the same
    script TEXT NOT NULL  -- JSON; null for a single question
);
CREATE TABLE IF NOT EXISTS replies (
    prompt TEXT NOT NULL, repeat INTEGER NOT NULL, text TEXT,
    tool_calls TEXT NOT NULL,  -- JSON, in the chat API's shape
    cut_off INTEGER NOT NULL,
    earlier TEXT NOT NULL,  -- JSON: the messages between a conversation's opening and this last reply
    PRIMARY KEY (prompt, repeat)
);
CREATE TABLE IF NOT EXISTS unfinished (
    prompt TEXT NOT NULL, repeat INTEGER NOT NULL,
    sealed BLOB NOT NULL,  -- a conversation's messages so far; see sealing.py
    PRIMARY KEY (prompt, repeat)
);
CREATE TABLE IF NOT EXISTS open_batches (
    name TEXT PRIMARY KEY,  -- the row goes once the batch's files are deleted
    requests TEXT NOT NULL,  -- JSON: its prompts and repeats in order, until its answers are stored
    notes TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS changes (
    found_at REAL NOT NULL  -- when the end of a run showed that the model had changed behind its name
);
PRAGMA user_version = {FORMAT};
"""
