import socket

from consumer import Consumer

import phytoflow
from phytoflow import lineage


def test_events_wait_while_the_endpoint_is_down_and_then_arrive_in_order(
    record, tmp_path, monkeypatch
):
    def run():
        return phytoflow.run(record.photos / "pot-a.png", out=tmp_path, quiet=True).run_id

    with socket.socket() as deaf, Consumer() as consumer:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("PHYTOFLOW_OPENLINEAGE_URL", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        first = lineage.events(run())
        assert lineage.send().waiting == len(first)

        monkeypatch.setenv("PHYTOFLOW_OPENLINEAGE_URL", consumer.url)
        consumer.status = lambda event: 503 if event == first[3] else 201
        done = lineage.send()
        assert (done.sent, done.problem) == (3, "it answered 503 Service Unavailable")

        consumer.status = lambda event: 422 if event == first[3] else 201
        second = lineage.events(run())
        assert lineage.send().waiting == 1
        assert consumer.events == [*first[:3], *first[4:], *second]
        consumer.status = lambda event: 201
        assert (lineage.send().waiting, consumer.events[-1]) == (0, first[3])
