// Checks that the module of src/lib.rs is small, and that it takes down noise.
//
//     node wasm/denoise.mjs MODULE.wasm

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";

const SIZE_LIMIT = 1_000_000;
const [RATE, BLOCK_LEN, SECONDS] = [48_000, 128, 2];

const bytes = readFileSync(process.argv[2]);
console.log(`The denoiser takes ${bytes.length} bytes, or ${gzipSync(bytes).length} with gzip`);
assert.ok(bytes.length < SIZE_LIMIT, `the module must stay under ${SIZE_LIMIT} bytes`);

const wasm = (await WebAssembly.instantiate(bytes)).instance.exports;
assert.equal(wasm.clearband_open(100, BLOCK_LEN), 0, "a rate of 100 Hz must be refused");
const channel = wasm.clearband_open(RATE, BLOCK_LEN);
// A view is lost when the memory grows, which opening a channel may cause and processing does not.
const address = wasm.clearband_block(channel);
const block = new Float32Array(wasm.memory.buffer, address, BLOCK_LEN);

const energy = (samples) => samples.reduce((sum, sample) => sum + sample * sample, 0);
let [before, after, seed] = [0, 0, 1];
// Park and Miller's generator.
const noise = () => (seed = (seed * 16_807) % 2_147_483_647) / 2_147_483_647 - 0.5;
for (let done = 0; done < SECONDS * RATE; done += BLOCK_LEN) {
  block.set(Float32Array.from(block, noise));
  before += energy(block);
  assert.ok(wasm.clearband_process(channel));
  after += energy(block);
}
wasm.clearband_close(channel);

const fallDb = 10 * Math.log10(before / after);
console.log(`It takes white noise down by ${fallDb.toFixed(1)} dB`);
assert.ok(fallDb > 10 && Number.isFinite(fallDb), "the noise must fall, and not to silence");
