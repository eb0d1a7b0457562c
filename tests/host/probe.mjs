// A DSH plugin that runs the tests' scripts inside the host. They arrive as JSON lines on an inherited socket.
import net from 'node:net'
import readline from 'node:readline'

const AsyncFunction = (async () => {}).constructor

export function apply(ctx) {
  if (globalThis.probe) return void (globalThis.probe.ctx = ctx)
  const probe = (globalThis.probe = { ctx })
  const socket = new net.Socket({ fd: Number(process.env.PROBE_FD) })
  // A host must not outlive a test run that was killed.
  const abandon = () => process.kill(process.pid, 'SIGKILL')
  socket.on('close', abandon).unref()
  const lines = readline.createInterface({ input: socket }).on('error', abandon)
  lines.on('line', async (line) => {
    const { id, body, values } = JSON.parse(line)
    let answer
    try {
      const value = await new AsyncFunction('ctx', ...Object.keys(values), body)(probe.ctx, ...Object.values(values))
      answer = JSON.stringify({ id, value: value ?? null })
    } catch (error) {
      answer = JSON.stringify({ id, error: String(error?.stack ?? error) })
    }
    socket.write(`${answer}\n`)
  })
}
