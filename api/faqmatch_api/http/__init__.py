"""The HTTP service. It translates requests into calls on `faqmatch.service`, and errors into problems."""
