"""ONNX Runtime, set up once: no telemetry, the cores that this process may use, and a GPU where one is installed."""

import os
from pathlib import Path
from typing import Any

from manyfaces.errors import ModelError

# Official builds report usage to Microsoft unless this is set before they are loaded.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

onnxruntime.disable_telemetry_events()

CPU, GPU = "CPUExecutionProvider", "CUDAExecutionProvider"


def cores() -> int:
    """How many threads should compute: OMP_NUM_THREADS if it is set, or else the cores that this process may use."""
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(asked):
        return int(asked)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def open_graph(path: Path, lanes: int) -> Any:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # failures come back as exceptions
    options.intra_op_num_threads = min(max(cores() // lanes, 1), 8)  # these networks are too small to gain from more
    options.add_session_config_entry("session.force_spinning_stop", "1")  # between calls, leave the cores to Python
    providers: list[Any] = [CPU]
    if GPU in onnxruntime.get_available_providers():
        providers.insert(0, (GPU, {"device_id": int(os.environ.get("LOCAL_RANK", 0))}))
    try:
        return onnxruntime.InferenceSession(path, options, providers)
    except Exception as error:  # its errors share no base class
        raise ModelError(f"{path} or its weights are missing or damaged: {str(error).splitlines()[0]}") from error
