"""What `perfetto` is asked to record, and for how long."""

from collections.abc import Sequence
from typing import NamedTuple

_FIRST_SDK_THAT_WAITS = 31
_LONGEST_SECONDS = 3600

# The graphs' buffer is drained into the file as it fills, so it need not hold them all. The processes'
# names have a buffer of their own, where no graph can overwrite them.
_TEMPLATE = """\
buffers {{ size_kb: 262144 }}
buffers {{ size_kb: 4096 }}
data_sources {{
  config {{
    name: "android.java_hprof"
    target_buffer: 0
    java_hprof_config {{ {pids} }}
  }}
}}
data_sources {{
  config {{
    name: "linux.process_stats"
    target_buffer: 1
    process_stats_config {{ scan_all_processes_on_start: true }}
  }}
}}
write_into_file: true
file_write_period_ms: 500
duration_ms: {duration}
data_source_stop_timeout_ms: {grace}
"""


class TraceConfig(NamedTuple):
    text: str
    seconds: float
    """The longest that the recording can take."""


def trace_config(pids: Sequence[int], sdk: int, timeout: float) -> TraceConfig:
    """From Android 12, Perfetto waits for each dump that began in time. In 11, each must also end in time."""
    timeout = min(timeout, _LONGEST_SECONDS)
    # At the default timeout: 2 s or 20 s, and 0.2 s for each process, since all fork at once.
    share = (1 / 60 if sdk >= _FIRST_SDK_THAT_WAITS else 1 / 6) + len(pids) / 600
    duration, grace = max(timeout * min(share, 1), 1), max(timeout, 1)
    targets = " ".join(f"pid: {pid:d}" for pid in pids)
    text = _TEMPLATE.format(pids=targets, duration=round(duration * 1000), grace=round(grace * 1000))
    return TraceConfig(text, duration + grace)
