// Driver for zarr.js. Usage: node zarr_js_driver.mjs FOLDER_WITH_NODE_MODULES
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";

import { need, serve } from "./protocol.mjs";

const folder = join(process.argv[2], "node_modules/zarr");
const zarr = await import(pathToFileURL(join(folder, "zarr.mjs")));
const { version } = JSON.parse(readFileSync(join(folder, "package.json")));

const LACKS = /not supported|not implemented|^NegativeStepError/;

/** zarr.js has stores only for memory and HTTP, so its users write one like this. */
class FolderStore {
  constructor(root) {
    this.root = root;
  }

  containsItem(key) {
    return existsSync(join(this.root, key));
  }

  getItem(key) {
    if (!this.containsItem(key)) throw new zarr.KeyError(key);
    return new Uint8Array(readFileSync(join(this.root, key))).buffer;
  }

  setItem(key, value) {
    const path = join(this.root, key);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, Buffer.from(value));
    return true;
  }
}

function storeOf({ path, store }) {
  return store === "http" ? new zarr.HTTPStore(path) : new FolderStore(path);
}

function openArray(request, mode) {
  return zarr.openArray({ store: storeOf(request), mode });
}

/** This call says that a type is not supported, where a read or write blames a buffer's size. */
function needType(array) {
  zarr.getTypedArrayCtr(array.dtype);
}

async function openNode(request, mode) {
  const store = storeOf(request);
  const isGroup = await store.containsItem(".zgroup");
  return isGroup ? zarr.openGroup(store, null, mode) : openArray(request, mode);
}

function slices({ selection }) {
  if (!selection?.length) return null;
  return selection.map(([start, stop, step]) => zarr.slice(start, stop < 0 ? null : stop, step));
}

const operations = {
  async read(request) {
    const array = await openArray(request, "r");
    needType(array);
    const { data, shape } = await array.getRaw(slices(request));
    writeFileSync(request.out, data);
    return { shape };
  },

  async create(request) {
    const { metadata } = request;
    need(metadata.zarr_format === 2, "Zarr v3");
    need(typeof metadata.dtype === "string", "a structured type");
    zarr.getTypedArrayCtr(metadata.dtype); // `create` itself takes types that it cannot use.
    await zarr.create({
      store: storeOf(request),
      shape: metadata.shape,
      chunks: metadata.chunks,
      dtype: metadata.dtype,
      compressor: metadata.compressor,
      fillValue: metadata.fill_value,
      order: metadata.order,
      filters: metadata.filters,
      dimensionSeparator: metadata.dimension_separator,
    });
  },

  async write(request) {
    const array = await openArray(request, "r+");
    const { buffer } = new Uint8Array(readFileSync(request.in));
    needType(array);
    await array.set(slices(request), new zarr.NestedArray(buffer, request.shape, array.dtype));
  },

  async create_group(request) {
    need(request.zarr_format === 2, "Zarr v3");
    await zarr.openGroup(storeOf(request), null, "w-");
  },

  async get_attributes(request) {
    return { attributes: await (await openNode(request, "r")).attrs.asObject() };
  },

  async set_attributes(request) {
    const { attrs } = await openNode(request, "r+");
    for (const [name, value] of Object.entries(request.attributes)) await attrs.setItem(name, value);
  },
};

await serve({ name: "zarr.js", version, formats: [2], features: ["http"] }, operations, LACKS);
