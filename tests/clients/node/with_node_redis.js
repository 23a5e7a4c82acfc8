import { createCluster } from "redis";
import { hear, host, interval, port, repeat, tags } from "./tally.js";

async function connect() {
  const cluster = createCluster({ rootNodes: [{ socket: { host, port } }] });
  // These events tell of connections, and fail no request.
  cluster.on("error", () => {});
  await cluster.connect();
  return cluster;
}

const client = await connect();
const subscriber = await connect();
for (const tag of tags) {
  const key = `node-redis:{${tag}}`;
  const blocker = await connect();
  await subscriber.sSubscribe(key, () => hear(key));
  repeat("commands", interval, () => client.incr(key));
  repeat("blocking", 0, () => blocker.blPop(`${key}:list`, 2));
  repeat("pubsub", interval, () => client.sPublish(key, "hello"));
}
