"""The life of a knowledge base: revisions, edits, previews and following other replicas."""
