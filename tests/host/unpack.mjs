// A DSH plugin that copies the packages out of a 0.1 executable and exits.
import fs from 'node:fs'

const PACKAGES =
  '/snapshot/deepseek-harness/python/sdk-runtime/src/deepseek_harness_runtime/runtime/node/node_modules/@deepseek-ai'

// fs.cpSync cannot see inside the executable.
function copy(from, to) {
  if (!fs.statSync(from).isDirectory()) return fs.writeFileSync(to, fs.readFileSync(from))
  fs.mkdirSync(to, { recursive: true })
  for (const name of fs.readdirSync(from)) copy(`${from}/${name}`, `${to}/${name}`)
}

export function apply(_ctx, { to }) {
  copy(PACKAGES, to)
  process.exit(0)
}
