from collections import Counter

import numpy as np

from fogline.alerts.reports import Sample
from fogline.runtime.counters import Counters
from fogline.worker.mailbox import Mailbox
from fogline.worker.outbox import Outbox
from tests.support.reports import at, graded, offline


def sample(camera, seconds):
    return Sample(camera, at(seconds), at(seconds + 1), np.zeros(1, np.uint8), "test")


def test_the_newest_picture_wins_and_a_later_trouble_follows_it():
    mailbox = Mailbox(counters := Counters())
    newest, trouble = sample("k1", 2), offline(at(4))
    for message in (sample("k1", 0), offline(at(1)), newest, offline(at(3)), trouble):
        mailbox.put(message)
    mailbox.close()
    assert mailbox.take(4) == [newest, trouble]
    assert (mailbox.take(4), counters.peek()["frames_superseded"]) == ([], 1)


def test_overload_slows_every_camera_alike_even_beside_a_fast_one():
    mailbox, graded_for = Mailbox(Counters()), Counter()
    for second in range(100):
        for camera in ["fast", "fast", "fast", *"abcdefghi"]:
            mailbox.put(sample(camera, second))
        graded_for.update(message.camera for message in mailbox.take(3))
    assert (len(graded_for), set(graded_for.values())) == (10, {30})


def test_a_full_outbox_gives_up_clear_readings_before_fog():
    outbox = Outbox(3, lambda metres: metres < 500, counters := Counters())
    for second, metres in enumerate([900, 100, 110, 901, 902, 903]):
        outbox.add(graded(at(second), metres))
    assert [report.reading.visibility_m for report in outbox.oldest(9, 0)[0].values()] == [100, 110, 903]
    for second, metres in enumerate([120, 130], 6):
        outbox.add(graded(at(second), metres))
    assert [report.reading.visibility_m for report in outbox.oldest(9, 0)[0].values()] == [110, 120, 130]
    assert counters.peek()["reports_dropped"] == 5
