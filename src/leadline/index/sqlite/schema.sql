-- Format 1, which the steps in `formats` bring up to date.
-- Each collection also has an FTS5 table of its own, which `writing` creates.

CREATE TABLE properties (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

-- `generation` counts changes, and tells a reader that its copy in memory is stale.
CREATE TABLE collections (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    description TEXT NOT NULL,
    embedder TEXT NOT NULL,
    ad_hoc INTEGER NOT NULL,
    dimensions INTEGER NOT NULL DEFAULT 0,
    documents INTEGER NOT NULL DEFAULT 0,
    chunks INTEGER NOT NULL DEFAULT 0,
    generation INTEGER NOT NULL DEFAULT 0
);

-- Each source's sync record.
CREATE TABLE stamps (
    collection INTEGER NOT NULL REFERENCES collections ON DELETE CASCADE,
    source TEXT NOT NULL,
    stamp TEXT NOT NULL,
    PRIMARY KEY (collection, source)
);

CREATE TABLE documents (
    id INTEGER PRIMARY KEY,
    collection INTEGER NOT NULL REFERENCES collections,
    source TEXT NOT NULL,
    name TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    title TEXT NOT NULL,
    metadata BLOB NOT NULL,
    UNIQUE (collection, source, name)
);

-- Apart from `documents`, so that a search never reads past a whole text.
CREATE TABLE texts (
    document INTEGER PRIMARY KEY REFERENCES documents ON DELETE CASCADE,
    layout BLOB NOT NULL,
    text TEXT NOT NULL
);

-- A digest of each key and value of a document's metadata.
CREATE TABLE facets (
    digest BLOB NOT NULL,
    document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
    PRIMARY KEY (digest, document)
) WITHOUT ROWID;
CREATE INDEX facets_by_document ON facets (document);

-- Ids are never used twice, so a vector in memory stays right for as long as its id exists.
CREATE TABLE chunks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    collection INTEGER NOT NULL,
    document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
    passage TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    terms INTEGER NOT NULL,
    start INTEGER NOT NULL,
    "end" INTEGER NOT NULL,
    page INTEGER,
    headings BLOB NOT NULL,
    context TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX chunks_by_document ON chunks (document);
CREATE INDEX chunks_by_collection ON chunks (collection, id, document, terms, kind);

-- Little-endian float32.
CREATE TABLE vectors (chunk INTEGER PRIMARY KEY REFERENCES chunks ON DELETE CASCADE, vector BLOB NOT NULL);

CREATE TABLE subjects (
    key TEXT NOT NULL,
    chunk INTEGER NOT NULL REFERENCES chunks ON DELETE CASCADE,
    PRIMARY KEY (key, chunk)
) WITHOUT ROWID;
CREATE INDEX subjects_by_chunk ON subjects (chunk);
