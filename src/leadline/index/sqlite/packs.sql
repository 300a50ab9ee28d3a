-- What `packing` derives from a large collection. The first pack creates these tables.

-- It holds the chunks up to `last`. `generation` is the collection's when it was packed, and `trained` the number of
-- vectors that its centroids were chosen for.
CREATE TABLE packs (
    collection INTEGER PRIMARY KEY REFERENCES collections ON DELETE CASCADE,
    generation INTEGER NOT NULL DEFAULT 0,
    last INTEGER NOT NULL DEFAULT 0,
    trained INTEGER NOT NULL DEFAULT 0
);

-- A run of chunks, from the id `first` to `last`, as `segments.Columns`.
CREATE TABLE segments (
    first INTEGER PRIMARY KEY,
    collection INTEGER NOT NULL REFERENCES packs ON DELETE CASCADE,
    last INTEGER NOT NULL,
    size INTEGER NOT NULL,
    ids BLOB NOT NULL,
    documents BLOB NOT NULL,
    lengths BLOB NOT NULL,
    kinds BLOB NOT NULL
);
CREATE INDEX segments_by_collection ON segments (collection, first, last, size);

-- Pairs of little-endian uint16: a chunk's place in its segment, and how often it holds the term.
CREATE TABLE postings (
    segment INTEGER NOT NULL REFERENCES segments ON DELETE CASCADE,
    term TEXT NOT NULL,
    pairs BLOB NOT NULL,
    UNIQUE (term, segment)  -- in this order, a search finds a term's rows for all segments on one page
);
CREATE INDEX postings_by_segment ON postings (segment);

-- The chunks whose vectors are nearest to one centroid, with their `quantising.Codes`.
CREATE TABLE cells (
    id INTEGER PRIMARY KEY,
    collection INTEGER NOT NULL REFERENCES packs ON DELETE CASCADE,
    centroid BLOB NOT NULL,
    chunks BLOB NOT NULL,
    signs BLOB NOT NULL,
    factors BLOB NOT NULL
);
CREATE INDEX cells_by_collection ON cells (collection);

-- Vectors that are in no cell yet.
CREATE TABLE loose (
    chunk INTEGER PRIMARY KEY REFERENCES chunks ON DELETE CASCADE,
    collection INTEGER NOT NULL REFERENCES packs ON DELETE CASCADE
);
CREATE INDEX loose_by_collection ON loose (collection);
CREATE TRIGGER vectors_begin_loose AFTER INSERT ON vectors BEGIN
    INSERT INTO loose SELECT id, collection FROM chunks JOIN packs USING (collection) WHERE id = new.chunk; END;

-- Chunks that are gone, and still in the pack.
CREATE TABLE tombstones (
    collection INTEGER NOT NULL REFERENCES packs ON DELETE CASCADE,
    chunk INTEGER NOT NULL,
    PRIMARY KEY (collection, chunk)
) WITHOUT ROWID;
CREATE TRIGGER chunks_leave_tombstones AFTER DELETE ON chunks BEGIN
    INSERT INTO tombstones SELECT collection, old.id FROM packs WHERE collection = old.collection AND old.id <= last; END;
