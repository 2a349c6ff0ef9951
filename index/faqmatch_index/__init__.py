"""Text to vectors to neighbours: ONNX models and the FAISS index."""

import os

# One query is too small to split, and the pools are sized on import, for every thread, from these alone.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
