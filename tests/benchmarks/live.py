"""Latency through the real socket: from the last sample sent to its result received."""

import asyncio
import json
import time

import numpy as np
from websockets.asyncio.client import connect

from tests import needs
from tests.benchmarks.common import dense_speech, installation, report
from webser.engine.sound.audio import resample
from webser.engine.sound.pcm import from_pcm16, to_pcm16
from webser.engine.timeline.stream import Timeline

RATE, CHUNK, SECONDS = 48_000, 4_800, 30


async def stream(site, data, delay):
    """Speak in real time, as the live page does. Gives each message with its latency."""
    sent_at, heard = {}, []
    async with connect(site.url.replace("http", "ws") + "/api/live", compression=None) as socket:
        await socket.send(json.dumps({"type": "start", "rate": RATE, "token": site.token}))
        while json.loads(await socket.recv())["type"] != "ready":
            pass

        async def speak():
            start = time.perf_counter() + 2 + delay
            for at in range(CHUNK, len(data) // 2 + 1, CHUNK):
                await asyncio.sleep(start + at / RATE - time.perf_counter())
                sent_at[at] = time.perf_counter()
                await socket.send(data[2 * (at - CHUNK) : 2 * at])
            await socket.send(json.dumps({"type": "stop"}))

        speaking = asyncio.create_task(speak())
        async for text in socket:
            message = json.loads(text)
            heard.append(
                (message["type"], time.perf_counter() - sent_at.get(message.get("samples"), np.nan))
            )
        await speaking
    return heard


def measure(site, title, voices):
    async def together():
        delays = np.random.default_rng(0).uniform(0, 1, len(voices))
        return await asyncio.gather(
            *(stream(site, data, delay) for data, delay in zip(voices, delays, strict=True))
        )

    heard = [message for messages in asyncio.run(together()) for message in messages]
    kinds = [kind for kind, _ in heard]
    expected = sum(len(Timeline(RATE).feed(from_pcm16(data), last=True)) for data in voices)
    median, p95 = 1e3 * np.nanpercentile([latency for _, latency in heard], [50, 95])
    report(f"{title}: median, p95", f"{median:.0f} ms, {p95:.0f} ms")
    report(
        "  provisional results per second and stream",
        f"{kinds.count('provisional') / SECONDS / len(voices):.2f}",
    )
    report(
        "  final segments received, of those in the same sound as a file",
        f"{kinds.count('segment')} of {expected}",
    )


def run(scratch):
    voices = [
        to_pcm16(resample(part, 16_000, RATE))
        for part in dense_speech(16 * SECONDS).reshape(16, -1)
    ]
    with installation(scratch).make_owner() as site:
        site.run("import", needs.data("corpora/emodb"), "--name", "emodb")
        site.serve()
        time.sleep(5)
        measure(site, "One stream", voices[:1])
        measure(site, "16 streams", voices)
        settings = {"epochs": 5_000, "augment": False}
        job = site.api("runs", {"recipe": "cnn2d", "corpora": ["emodb"], "settings": settings})[
            "job"
        ]
        site.job_when(job, lambda job: "Epoch 2" in job["stage"])
        measure(site, "One stream while cnn2d trains", voices[:1])
