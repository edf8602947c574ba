// The request loop of the driver protocol (docs/drivers.md), shared by the JavaScript drivers.
import { writeSync } from "node:fs";
import { createInterface } from "node:readline";

// Standard output is for replies alone.
const writeReply = process.stdout.write.bind(process.stdout);
process.stdout.write = (text) => writeSync(2, text) > 0;

// When one chunk of a request fails, a library can leave the rejections of others unhandled. Node
// would then exit during a later request, which is not to blame.
process.on("unhandledRejection", (error) => console.error(error));

class Lacking extends Error {}

/** Answers `unsupported`, naming `feature`, unless `condition` holds. */
export function need(condition, feature) {
  if (!condition) throw new Lacking(`${feature} is not supported`);
}

/** A wider integer has been rounded by now, and the library could take it only as a Number. */
function needExactNumbers({ selection, shape, metadata, attributes }) {
  const numbers = [selection, shape, metadata?.shape, Object.values(attributes ?? {})].flat(2);
  const isWide = (number) => Number.isInteger(number) && !Number.isSafeInteger(number);
  need(!numbers.some(isWide), "an integer beyond 2^53");
}

/** Keeps a 64-bit fill value exact, which JSON.parse alone would round. */
function reviveFillValue(key, value, { source } = {}) {
  const isWide = key === "fill_value" && /^-?\d+$/.test(source) && !Number.isSafeInteger(value);
  return isWide ? BigInt(source) : value;
}

function errorText(error) {
  return error?.cause ? `${error}: ${errorText(error.cause)}` : String(error);
}

/**
 * Answers requests until standard input ends. `hello` has the driver's own members of that reply.
 * An error whose text matches `lacks` is answered `unsupported`, and any other `error`.
 */
export async function serve(hello, operations, lacks) {
  async function answer(line) {
    let id = null;
    try {
      const request = JSON.parse(line, reviveFillValue);
      id = request.id;
      if (request.op === "hello") {
        return { id, status: "ok", protocol: 1, ...hello, ops: Object.keys(operations) };
      }
      need(Object.hasOwn(operations, request.op), `the operation ${request.op}`);
      needExactNumbers(request);
      return { id, status: "ok", ...(await operations[request.op](request)) };
    } catch (error) {
      const message = errorText(error).toWellFormed();
      const isLacking = error instanceof Lacking || lacks.test(message);
      return { id, status: isLacking ? "unsupported" : "error", message };
    }
  }

  for await (const line of createInterface({ input: process.stdin })) {
    if (line.trim()) writeReply(`${JSON.stringify(await answer(line))}\n`);
  }
}
