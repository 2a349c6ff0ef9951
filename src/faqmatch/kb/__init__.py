"""The life of a knowledge base: revisions, edits, imports, previews and following other replicas."""
