"""Fine-tuning models and comparing scorers on a user's own data. All but `tuning` needs the train extra."""

import os

# Torch's threads spin while they wait for each other. Beside any other busy program, that wastes most of the CPU.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
