"""`python -m faqmatch_api` is `faqmatch`."""

from faqmatch_api.cli import main

main(prog_name="faqmatch")
