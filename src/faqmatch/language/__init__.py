"""All that depends on the language: words, stems, stop lists, sentences and spelling."""
