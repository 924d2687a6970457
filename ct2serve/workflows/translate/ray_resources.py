"""What Ray gave this process. Ray sets no affinity, so an engine must be told its cores."""

import sys
from typing import Any


def given_resources() -> dict[str, Any]:
    """`cpu_threads` and `gpu_share` in a task or an actor of Ray's, and nothing anywhere else."""
    ray = sys.modules.get("ray")
    if not ray or not ray.is_initialized():
        return {}
    context = ray.get_runtime_context()
    if not context.get_task_id() and not context.get_actor_id():
        return {}
    given = context.get_assigned_resources()
    return {
        "cpu_threads": max(int(given.get("CPU", 1)), 1),
        "gpu_share": min(given.get("GPU", 0), 1),
    }
