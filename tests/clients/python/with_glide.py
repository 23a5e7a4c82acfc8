import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from glide import GlideClusterClient, NodeAddress
from glide import GlideClusterClientConfiguration as Configuration
from tally import HOST, INTERVAL, PORT, TAGS, TUNED, error, hear, ok


async def connect(subscriptions: Configuration.PubSubSubscriptions | None = None) -> GlideClusterClient:
    return await GlideClusterClient.create(
        Configuration(
            [NodeAddress(HOST, PORT)],
            pubsub_subscriptions=subscriptions,
            request_timeout=5000 if TUNED else None,
        )
    )


async def repeat(workload: str, pause: float, work: Callable[[], Awaitable[object]]) -> None:
    while True:
        try:
            await work()
            if workload != "pubsub":
                ok(workload)
        except Exception as cause:
            error(workload, cause)
            await asyncio.sleep(0.1)
        await asyncio.sleep(pause)


async def main() -> None:
    keys = {f"glide:{{{tag}}}" for tag in TAGS}
    subscriptions = Configuration.PubSubSubscriptions(
        {Configuration.PubSubChannelModes.Sharded: keys}, lambda message, _: hear(message.channel), None
    )
    subscriber = await connect(subscriptions)
    client = await connect()
    loops = []
    for key in keys:
        loops += [
            repeat("commands", INTERVAL, partial(client.incr, key)),
            repeat("blocking", 0, partial((await connect()).blpop, [key + ":list"], 2)),
            repeat("pubsub", INTERVAL, partial(client.publish, "hello", key, sharded=True)),
        ]
    await asyncio.gather(*loops)
    await subscriber.close()


asyncio.run(main())
