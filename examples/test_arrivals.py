"""Tests arrivals.py on a PC, with no network and no broker.

pytest examples/test_arrivals.py
"""

import json
from itertools import pairwise
from pathlib import Path

import numpy as np

from host_sim.media.sources import SAMPLE_PHOTO as VISITOR

SCRIPT = Path(__file__).with_name("arrivals.py")
NOBODY = np.full((240, 320, 3), (90, 120, 150), np.uint8)  # each frame lasts 200 ms


def published(run):
    return [json.loads(message) for message in run.values("mqtt")["door/arrivals"]]


def test_it_finds_faces(camera):
    run = camera.feed(NOBODY, VISITOR).run(SCRIPT)
    assert [len(faces) for faces in run.predictions] == [0, 1]


def test_it_publishes_each_arrival_once(camera):
    run = camera.feed(NOBODY, VISITOR, VISITOR, NOBODY, VISITOR).run(SCRIPT)
    assert published(run) == [{"faces": 1, "ms": 401}, {"faces": 1, "ms": 1001}]
    assert "your password" not in repr(run.events)


def test_it_feeds_the_watchdog_even_with_no_network(camera):
    run = camera.feed(NOBODY).drop_link().run(SCRIPT, seconds=6, keep_frames=False)
    feeds = [event.ms for event in run.events if event.value == "feed"]
    assert max(later - earlier for earlier, later in pairwise(feeds)) == 200
    assert run.ms >= 6000 and run.status == 0  # a bite would have ended it sooner, with 1


def test_it_reconnects_and_loses_no_arrival(camera):
    camera.feed(VISITOR, NOBODY, VISITOR, [NOBODY] * 10).drop_link(at_ms=300, for_ms=1000)
    run = camera.run(SCRIPT)
    assert "ECONNRESET" in run.output
    assert [message["ms"] for message in published(run)] == [201, 601]
    connections = [event.ms for event in run.events if event.kind == "connect"]
    assert connections[0] < 300 < 1300 < connections[1]
