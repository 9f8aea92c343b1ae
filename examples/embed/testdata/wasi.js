// Runs a wasip1 program: node wasi.js FILE
const { readFileSync } = require("node:fs");
const { WASI } = require("node:wasi");

const wasi = new WASI({ version: "preview1", args: ["embed"], returnOnExit: false });
WebAssembly.instantiate(readFileSync(process.argv[2]), wasi.getImportObject()).then(({ instance }) => wasi.start(instance));
