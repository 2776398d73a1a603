-- Version 1 of the ledger. docs/swarm.md describes each column.
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO facts VALUES ('spent', '0');

CREATE TABLE results (
    test TEXT PRIMARY KEY,
    suite TEXT NOT NULL,
    feature TEXT NOT NULL,
    outcome TEXT NOT NULL,
    message TEXT NOT NULL,
    signature TEXT,
    seconds REAL NOT NULL,
    revision TEXT NOT NULL,
    environment TEXT NOT NULL,
    turn REAL NOT NULL,
    regressed_from TEXT
) WITHOUT ROWID;
CREATE INDEX failing ON results (signature, suite, regressed_from) WHERE signature IS NOT NULL;
CREATE INDEX passing ON results (suite, turn) WHERE outcome = 'passed';
CREATE INDEX regressed ON results (regressed_from) WHERE regressed_from IS NOT NULL;

CREATE TABLE quirks (test TEXT PRIMARY KEY, kind TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE groups (
    signature TEXT PRIMARY KEY,
    failures INTEGER NOT NULL DEFAULT 0,
    setbacks INTEGER NOT NULL DEFAULT 0,
    kept TEXT,
    files TEXT NOT NULL DEFAULT '[]',
    note TEXT NOT NULL DEFAULT ''
) WITHOUT ROWID;

CREATE TABLE attempts (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    signature TEXT NOT NULL,
    variant TEXT NOT NULL,
    base TEXT NOT NULL,
    targets TEXT NOT NULL,
    state TEXT NOT NULL,
    holder TEXT,
    started REAL NOT NULL,
    ended REAL,
    dollars REAL NOT NULL,
    patch TEXT,
    merged TEXT,
    detail TEXT NOT NULL DEFAULT '',
    words TEXT NOT NULL DEFAULT ''
);
CREATE UNIQUE INDEX one_holder ON attempts (signature) WHERE ended IS NULL;
CREATE INDEX by_group ON attempts (signature, id);
CREATE INDEX by_merge ON attempts (merged) WHERE merged IS NOT NULL;
CREATE TRIGGER reserve AFTER INSERT ON attempts BEGIN
    UPDATE facts SET value = value + new.dollars WHERE name = 'spent';
END;
CREATE TRIGGER settle AFTER UPDATE OF dollars ON attempts BEGIN
    UPDATE facts SET value = value + new.dollars - old.dollars WHERE name = 'spent';
END;

CREATE TABLE holds (name TEXT PRIMARY KEY, attempt INTEGER NOT NULL) WITHOUT ROWID;

CREATE TABLE progress (
    time REAL NOT NULL,
    revision TEXT NOT NULL,
    passing INTEGER NOT NULL,
    failing INTEGER NOT NULL
);

CREATE TABLE events (time REAL NOT NULL, kind TEXT NOT NULL, text TEXT NOT NULL);
