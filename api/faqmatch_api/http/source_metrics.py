"""The Prometheus metrics of sources. Every replica reports them all, as of its last poll."""

from collections.abc import Iterator

from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from faqmatch.service.sources import Sources


class SourceMetrics(Collector):
    def __init__(self, sources: Sources) -> None:
        self._sources = sources

    def collect(self) -> Iterator[Metric]:
        labels = ["kb", "source"]
        stale = GaugeMetricFamily(
            "faqmatch_source_stale", "1 if no sync has succeeded for three of its intervals.", labels=labels
        )
        succeeded = GaugeMetricFamily(
            "faqmatch_source_last_success_timestamp_seconds", "When a sync last succeeded, or 0.", labels=labels
        )
        for source in self._sources.polled:
            stale.add_metric([source.kb, source.name], source.is_stale)
            succeeded.add_metric([source.kb, source.name], source.state.succeeded or 0)
        yield from (stale, succeeded)
