// Driver for zarrita.js. Usage: node zarrita_driver.mjs FOLDER_WITH_NODE_MODULES
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

import { need, serve } from "./protocol.mjs";

const modules = join(process.argv[2], "node_modules");
const load = (file) => import(pathToFileURL(join(modules, file)));
const zarr = await load("zarrita/dist/src/index.js");
const { default: FileSystemStore } = await load("@zarrita/storage/dist/src/fs.js");
const { default: ZipFileStore } = await load("@zarrita/storage/dist/src/zip.js");
const { version } = JSON.parse(readFileSync(join(modules, "zarrita/package.json")));

const LACKS = /^(UnsupportedError|UnknownCodecError)|[Uu]nsupported|Unknown codec|not supported/;
const ELEMENT_ARRAYS = {
  bool: zarr.BoolArray,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
  float16: globalThis.Float16Array,
  float32: Float32Array,
  float64: Float64Array,
};

function storeOf({ path, store }) {
  if (store === "http") return new zarr.FetchStore(path);
  if (store === "zip") return ZipFileStore.fromBlob(new Blob([readFileSync(path)]));
  return new FileSystemStore(path);
}

/** Where a new node goes. */
function target(request) {
  need(!request.store, "writing a zip file");
  const root = zarr.root(storeOf(request));
  return request.child ? root.resolve(request.child) : root;
}

async function open(request, kind) {
  const has = (name) => existsSync(join(request.path, name));
  need(!has("attributes.json") || ["zarr.json", ".zarray", ".zgroup"].some(has), "N5");
  // Left to guess the format, zarrita reports a document that it refuses as not found.
  const openFormat = request.store ? zarr.open : has("zarr.json") ? zarr.open.v3 : zarr.open.v2;
  if (!request.child) return openFormat(storeOf(request), { kind });
  const store = await zarr.withMaybeConsolidatedMetadata(storeOf(request));
  const group = await openFormat(store, { kind: "group" });
  return openFormat(group.resolve(request.child), { kind });
}

/** The v3 name of the array's type, or null for the types that zarrita knows only from v2. */
function dataType({ dtype }) {
  return dtype.startsWith("v2:") ? null : dtype;
}

function slices({ selection }) {
  if (!selection?.length) return null;
  return selection.map(([start, stop, step]) => zarr.slice(start, stop < 0 ? null : stop, step));
}

function cOrderStrides(shape) {
  return shape.map((_, axis) => shape.slice(axis + 1).reduce((a, b) => a * b, 1));
}

/** Where each element of a strided chunk lies, in C order. */
function cOrderOffsets({ shape, stride }) {
  return shape.reduce(
    (offsets, length, axis) =>
      offsets.flatMap((base) => Array.from({ length }, (_, i) => base + i * stride[axis])),
    [0],
  );
}

/** Copies bytes, not numbers, which would lose the payload of a NaN. */
function elementFile(chunk) {
  const { data } = chunk;
  const offsets = cOrderOffsets(chunk);
  if (Array.isArray(data)) return JSON.stringify(offsets.map((offset) => data[offset]));
  const width = data.length ? data.byteLength / data.length : 0;
  const source = Buffer.from(data.buffer, data.byteOffset, data.byteLength);
  const out = Buffer.alloc(offsets.length * width);
  offsets.forEach((offset, i) => source.copy(out, i * width, offset * width, (offset + 1) * width));
  return out;
}

function fillValue({ data_type: dtype, fill_value: value }) {
  if (dtype === "int64" || dtype === "uint64") return BigInt(value);
  if (typeof value === "bigint") return Number(value);
  if (typeof value !== "string" || dtype === "string") return value;
  need(!value.startsWith("0x"), "a fill value given as bits");
  return Number(value);
}

const operations = {
  async read(request) {
    const array = await open(request, "array");
    const chunk = array.shape.length
      ? await zarr.get(array, slices(request))
      : await array.getChunk([]);
    writeFileSync(request.out, elementFile(chunk));
    return { shape: chunk.shape, data_type: dataType(array) };
  },

  async describe(request) {
    const array = await open(request, "array");
    need(ELEMENT_ARRAYS[array.dtype] || array.dtype === "string", `the data type ${array.dtype}`);
    return { shape: array.shape, data_type: dataType(array), chunks: array.chunks };
  },

  async create(request) {
    const { metadata } = request;
    need(metadata.zarr_format === 3, "creating Zarr v2");
    const { data_type: dtype, chunk_grid: grid, chunk_key_encoding: keys } = metadata;
    need(dtype === "string" || ELEMENT_ARRAYS[dtype], `the data type ${JSON.stringify(dtype)}`);
    need(grid.name === "regular", `the chunk grid ${grid.name}`);
    need((keys.name ?? keys) === "default", "creating with v2 chunk keys");
    need(!metadata.storage_transformers?.length, "storage transformers");
    await zarr.create(target(request), {
      shape: metadata.shape,
      dtype,
      chunkShape: grid.configuration.chunk_shape,
      chunkSeparator: keys.configuration?.separator,
      codecs: metadata.codecs.map((codec) => (typeof codec === "string" ? { name: codec } : codec)),
      fillValue: fillValue(metadata),
      dimensionNames: metadata.dimension_names,
      attributes: metadata.attributes,
    });
  },

  async write(request) {
    need(!request.store, "writing a zip file");
    const array = await open(request, "array");
    const { shape } = request;
    const content = readFileSync(request.in);
    const isText = array.dtype === "string" || array.dtype === "v2:object";
    need(isText || ELEMENT_ARRAYS[array.dtype], `writing ${array.dtype}`);
    const data = isText
      ? JSON.parse(content)
      : new ELEMENT_ARRAYS[array.dtype](new Uint8Array(content).buffer);
    const value = shape.length ? { data, shape, stride: cOrderStrides(shape) } : [...data][0];
    await zarr.set(array, slices(request), value);
  },

  async get_dimension_names(request) {
    return { dimension_names: (await open(request, "array")).dimensionNames ?? null };
  },

  async create_group(request) {
    need(request.zarr_format === 3, "creating Zarr v2");
    await zarr.create(target(request));
  },

  async get_attributes(request) {
    return { attributes: (await open(request)).attrs ?? {} };
  },
};

const hello = { name: "zarrita.js", version, features: ["child", "http", "zip"] };
await serve(hello, operations, LACKS);
