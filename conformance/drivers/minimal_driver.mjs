// The least that a driver must do: `hello` and `read`, here for zarrita.js's numeric arrays.
// Copy it into a folder in which you ran `npm install zarrita`, and replace the function `read`.
import { writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import FileSystemStore from "@zarrita/storage/fs";
import * as zarr from "zarrita";

// Standard output is for replies alone.
const writeReply = process.stdout.write.bind(process.stdout);
process.stdout.write = process.stderr.write.bind(process.stderr);

// When several chunks of a request fail, a library may leave all but one rejection unhandled.
process.on("unhandledRejection", (error) => console.error(error));

async function read({ path, selection, out }) {
  const array = await zarr.open(new FileSystemStore(path), { kind: "array" });
  if (!array.is("number") && !array.is("bigint")) {
    return { status: "unsupported", message: `the data type ${array.dtype}` };
  }
  // A stop of -1 lies before the first element, and does not count from the end.
  const slices = selection?.map(([start, stop, step]) =>
    zarr.slice(start, stop < 0 ? null : stop, step),
  );
  const { data, shape, stride } = array.shape.length
    ? await zarr.get(array, slices)
    : await array.getChunk([]);

  // The file holds the elements in C order. Copying them as bytes keeps the payloads of NaNs.
  const offsets = shape.reduce(
    (bases, length, axis) =>
      bases.flatMap((base) => Array.from({ length }, (_, i) => base + i * stride[axis])),
    [0],
  );
  const width = data.BYTES_PER_ELEMENT;
  const bytes = Buffer.from(data.buffer, data.byteOffset, data.byteLength);
  const elements = offsets.map((offset) => bytes.subarray(offset * width, (offset + 1) * width));
  writeFileSync(out, Buffer.concat(elements));
  return { shape, data_type: array.dtype };
}

async function answer(request) {
  if (request.op === "hello") {
    return { protocol: 1, name: "minimal", version: "1.0", ops: ["read"], formats: [2, 3] };
  }
  if (request.op === "read") return read(request);
  return { status: "unsupported", message: `the operation ${request.op}` };
}

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  const reply = await answer(request).catch((error) => ({
    status: /^(Unsupported|UnknownCodec)Error/.test(error) ? "unsupported" : "error",
    message: String(error).toWellFormed(),
  }));
  writeReply(`${JSON.stringify({ id: request.id, status: "ok", ...reply })}\n`);
}
