"""Prometheus metrics. A label holds a route's pattern or a stored KB's name, never anything that a caller makes up."""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from time import perf_counter

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.samples import Sample
from starlette.datastructures import State

from faqmatch.service.keys import Access
from faqmatch.service.service import Service

_SECONDS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)
# The workers' samples are added up, except these. A replica is as well off as its worst worker.
_MERGED_BY: dict[str, Callable[[float, float], float]] = {
    "faqmatch_kb_revision": min,
    "faqmatch_database_up": min,
    "faqmatch_redis_up": min,
    "faqmatch_redis_latency_seconds": max,
    "process_start_time_seconds": min,
}


class Metrics(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        registry.register(self)

        def histogram(name: str, meaning: str, *labels: str) -> Callable[..., Histogram]:
            return cache(Histogram(name, meaning, labels, registry=registry, buckets=_SECONDS).labels)

        self._requests = histogram("faqmatch_request_seconds", "Time to serve a request.", "route", "status")
        self._stages = histogram("faqmatch_stage_seconds", "Time in each stage of a match.", "stage")
        self._outcomes = cache(Counter("faqmatch_matches", "Matches.", ["kb", "outcome"], registry=registry).labels)

    def count_request(self, route: str, status: int, seconds: float) -> None:
        self._requests(route, status).observe(seconds)

    def count_match(self, kb: str, outcome: str) -> None:
        self._outcomes(kb, outcome).inc()

    def stopwatch(self) -> Callable[[str], None]:
        """Return a function that records the time since its last call, under the name of the stage that has ended."""
        last = perf_counter()

        def lap(stage: str) -> None:
            nonlocal last
            started, last = last, perf_counter()
            self._stages(stage).observe(last - started)

        return lap

    def collect(self) -> Iterator[Metric]:
        service = self._service
        revisions = GaugeMetricFamily("faqmatch_kb_revision", "The revision that is served.", labels=["kb"])
        for name, live in service.kbs.loaded.all().items():
            revisions.add_metric([name], live.head.revision if live.built else 0)
        yield revisions
        rows = CounterMetricFamily("faqmatch_cache_rows", "Word similarity rows, by their source.", labels=["source"])
        for source, count in service.rows.served.items():
            rows.add_metric([source], count)
        yield rows
        yield GaugeMetricFamily("faqmatch_database_up", "1 if the last poll worked.", service.follower.is_database_up)
        if redis := service.redis:
            yield GaugeMetricFamily("faqmatch_redis_up", "1 while Redis is in use.", redis.is_up)
            yield GaugeMetricFamily("faqmatch_redis_latency_seconds", "The time of a round trip.", redis.latency)
            lookups = CounterMetricFamily("faqmatch_redis_lookups", "Values asked of Redis.", labels=["kind", "result"])
            for labels, count in redis.lookups.copy().items():
                lookups.add_metric(labels, count)
            yield lookups
        if service.llm:
            calls = CounterMetricFamily("faqmatch_llm_requests", "Calls of the LLM endpoint.", labels=["outcome"])
            for outcome, count in service.llm.outcomes.items():
                calls.add_metric([outcome], count)
            yield calls
            tokens = CounterMetricFamily(
                "faqmatch_llm_tokens", "Tokens that the LLM endpoint reported.", labels=["kind"]
            )
            for kind, count in service.llm.tokens.items():
                tokens.add_metric([kind], count)
            yield tokens
        if service.judge:
            meaning = "Doubtful matches, by how the LLM settled them."
            doubts = CounterMetricFamily("faqmatch_llm_doubts", meaning, labels=["kb", "result"])
            for labels, count in service.judge.results.copy().items():
                doubts.add_metric(labels, count)
            yield doubts


def own_families(state: State) -> list[Metric]:
    return list(state.metrics.registry.collect())


def merged(by_worker: Iterable[list[Metric]]) -> Iterable[Metric]:
    """The metrics of a whole replica."""
    families: dict[str, Metric] = {}
    samples = defaultdict[str, dict[object, Sample]](dict)
    for family in (family for own in by_worker for family in own):
        families[family.name], known = family, samples[family.name]
        for sample in family.samples:
            if earlier := known.get(key := (sample.name, *sample.labels.items())):
                merge = min if sample.name.endswith("_created") else _MERGED_BY.get(sample.name, operator.add)
                sample = sample._replace(value=merge(earlier.value, sample.value))
            known[key] = sample
        family.samples = list(known.values())
    return families.values()


class VisibleMetrics(Collector):
    """Names only the KBs that the caller's key opens. The others' counters are added up, and their gauges left out."""

    def __init__(self, families: Iterable[Metric], access: Access | None) -> None:
        self._families, self._access = families, access

    def collect(self) -> Iterator[Metric]:
        for family in self._families:
            samples, family.samples = family.samples, []
            totals = defaultdict[tuple[tuple[str, str], ...], float](float)
            for sample in samples:
                if "kb" not in sample.labels or (self._access and self._access.kb in (None, sample.labels["kb"])):
                    family.samples.append(sample)
                elif sample.name.endswith("_total"):
                    totals[tuple((sample.labels | {"kb": ""}).items())] += sample.value
            for labels, total in totals.items():
                family.add_sample(f"{family.name}_total", dict(labels), total)
            yield family
