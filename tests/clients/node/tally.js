// What the Node.js clients share.
import { argv, stdout } from "node:process";
import { setTimeout as sleep } from "node:timers/promises";

export const host = argv[2];
export const port = Number(argv[3]);
export const interval = Number(argv[4]);
export const tuned = argv[5] === "tuned";
export const tags = ["a", "b", "c"];

const heard = new Set();

export function hear(channel) {
  if (heard.add(channel).size < tags.length) return;
  heard.clear();
  stdout.write("pubsub ok\n");
}

export async function repeat(workload, pause, work) {
  for (;;) {
    try {
      await work();
      if (workload !== "pubsub") stdout.write(`${workload} ok\n`);
    } catch (cause) {
      stdout.write(`${workload} error ${cause}\n`);
      await sleep(100);
    }
    await sleep(pause);
  }
}
