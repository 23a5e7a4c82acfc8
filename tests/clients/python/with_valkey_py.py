import time
from collections.abc import Callable
from functools import partial
from threading import Thread

import valkey
from tally import HOST, INTERVAL, PORT, TAGS, TUNED, error, hear, ok
from valkey.cluster import ValkeyCluster


def connect() -> ValkeyCluster:
    if not TUNED:
        return ValkeyCluster(host=HOST, port=PORT)
    return ValkeyCluster(host=HOST, port=PORT, socket_connect_timeout=1, dynamic_startup_nodes=False)


def repeat(workload: str, pause: float, work: Callable[[], object]) -> None:
    def loop() -> None:
        while True:
            try:
                work()
                if workload != "pubsub":
                    ok(workload)
            except Exception as cause:
                error(workload, cause)
                time.sleep(0.1)
            time.sleep(pause)

    Thread(target=loop).start()


def listen(channel: str) -> None:
    cluster = connect()
    subscriber = cluster.pubsub()
    subscriber.ssubscribe(channel)

    def receive() -> None:
        nonlocal subscriber
        try:
            if TUNED and not subscriber.subscribed:
                cluster.nodes_manager.initialize()
                subscriber.ssubscribe(channel)
            message = subscriber.get_sharded_message(timeout=1)
        except (valkey.ConnectionError, valkey.TimeoutError):
            if not TUNED:
                raise
            subscriber = cluster.pubsub()
            return
        if message and message["type"] == "smessage":
            hear(channel)

    repeat("pubsub", 0, receive)


client = connect()
for tag in TAGS:
    key = f"valkey-py:{{{tag}}}"
    listen(key)
    repeat("commands", INTERVAL, partial(client.incr, key))
    repeat("blocking", 0, partial(connect().blpop, [key + ":list"], 2))
    repeat("pubsub", INTERVAL, partial(client.spublish, key, "hello"))
