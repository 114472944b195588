"""Imported once by the process that `Forked` commands are forked from."""

import gc
import os
from importlib import import_module

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # threads don't survive a fork

for name in (
    *(f"api.{job}" for job in ("audit", "calibrate", "gym", "review", "study")),
    *(f"models.{route}" for route in ("anthropic", "ollama", "openai")),
    *(f"report.{part}" for part in ("html.gym", "progress", "study_plot")),
    "judges.review",
    "review.calibration",
):
    import_module(f"voirdire.{name}")
import_module("click.testing")


def _build(record):
    for subclass in record.__subclasses__():
        subclass.model_rebuild(raise_errors=False)
        _build(subclass)


_build(import_module("voirdire.files.config").Strict)
gc.freeze()
