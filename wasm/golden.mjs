// Compares what the module of examples/golden.rs gives on `simd128` with the pinned outputs.
//
//     node wasm/golden.mjs MODULE.wasm

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";

const PINNED = new URL("../crates/clearband/tests/golden/pinned/", import.meta.url);

const wasm = (await WebAssembly.instantiate(readFileSync(process.argv[2]))).instance.exports;
const start = wasm.golden_outputs();
const memory = Buffer.from(wasm.memory.buffer);
const lines = memory.toString("utf8", start, memory.indexOf(0, start)).split("\n");
const outputs = lines.map((line) => line.split(" "));
assert.deepEqual(outputs.map(([name]) => `${name}.txt`).sort(), readdirSync(PINNED).sort());

for (const [name, level, tolerance, ...values] of outputs) {
  const pinned = readFileSync(new URL(`${name}.txt`, PINNED), "utf8").trim().split("\n");
  assert.equal(level, "simd128");
  assert.equal(values.length, pinned.length, name);
  const worst = Math.max(...values.map((value, index) => Math.abs(value - pinned[index])));
  const passes = worst <= Number(tolerance);
  const verdict = passes ? "ok" : `FAILED, the tolerance is ${tolerance}`;
  console.log(`${name} on ${level} is off by ${worst.toExponential(1)} at most: ${verdict}`);
  if (!passes) process.exitCode = 1;
}
