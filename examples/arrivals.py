"""Finds faces under asyncio, and publishes each arrival over MQTT.

Arrivals wait while the network is away, and a watchdog resets the board if the frames stop.

pytest examples/test_arrivals.py
"""

import asyncio
import json
import time

import csi
import network
from machine import WDT
from mqtt import MQTTClient

import ml
from ml.postprocessing.mediapipe import BlazeFace

SSID, KEY = "your network", "your password"
BROKER, TOPIC = "broker.example", "door/arrivals"
WATCHDOG_MS = 5000
BROKER_TIMEOUT_S = 2  # well within the watchdog's, since the client blocks the other task
RETRY_S = 1
MOST_UNSENT = 100

unsent = []
news = asyncio.Event()


async def watch():
    detector = ml.Model("/rom/blazeface_front_128.tflite", postprocess=BlazeFace())
    cam = csi.CSI()
    cam.reset()
    cam.pixformat(csi.RGB565)
    cam.framesize(csi.QVGA)
    cam.window((240, 240))
    cam.framerate(5)
    watchdog = WDT(timeout=WATCHDOG_MS)
    before = 0
    while True:
        faces = len(await detector.predict_async([cam.snapshot()]))
        if faces > before and len(unsent) < MOST_UNSENT:
            unsent.append(json.dumps({"faces": faces, "ms": time.ticks_ms()}))
            news.set()
        before = faces
        watchdog.feed()
        await asyncio.sleep(0)


async def report():
    wifi = network.WLAN(network.STA_IF)
    wifi.active(True)
    client = MQTTClient("door", BROKER, port=1883)
    while True:
        if not wifi.isconnected():
            wifi.connect(SSID, KEY)
        while not wifi.isconnected():
            await asyncio.sleep(RETRY_S)
        try:
            client.connect(timeout=BROKER_TIMEOUT_S)
            await publish_for_ever(client)
        except OSError as error:
            print("lost the broker:", error)
            await asyncio.sleep(RETRY_S)


async def publish_for_ever(client):
    while True:
        while unsent:
            client.publish(TOPIC, unsent[0], qos=1)
            unsent.pop(0)  # only now has the broker got it
        news.clear()
        await news.wait()


async def main():
    await asyncio.gather(report(), watch())


asyncio.run(main())
