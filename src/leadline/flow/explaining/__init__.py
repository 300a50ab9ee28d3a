"""Why a run gave what it did: what each node changed, and what became of one document or passage."""
