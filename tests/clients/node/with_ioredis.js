import { Cluster } from "ioredis";
import { hear, host, interval, port, repeat, tags, tuned } from "./tally.js";

function connect(options) {
  const tuning = tuned ? { slotsRefreshInterval: 1000, redisOptions: { connectTimeout: 1000 } } : {};
  const cluster = new Cluster([{ host, port }], { ...tuning, ...options });
  // These events tell of connections, and fail no request.
  return cluster.on("error", () => {});
}

const client = connect({});
const subscriber = connect({ shardedSubscribers: true }).on("smessage", hear);
for (const tag of tags) {
  const key = `ioredis:{${tag}}`;
  const blocker = connect({});
  await subscriber.ssubscribe(key);
  repeat("commands", interval, () => client.incr(key));
  repeat("blocking", 0, () => blocker.blpop(`${key}:list`, 2));
  repeat("pubsub", interval, () => client.spublish(key, "hello"));
}
