"""Text to vectors to neighbours: ONNX models and the FAISS index."""

import os

# ONNX Runtime would otherwise store a device id and report to Microsoft. It reads this once, when it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
# Hugging Face's client would report on each download, and on the programs around it.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

# One query is too small to split, and the pools are sized on import, for every thread, from these alone.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
