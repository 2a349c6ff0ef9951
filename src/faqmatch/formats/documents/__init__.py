"""JSON, YAML, Markdown and HTML, in which questions and answers may stand anywhere."""
