// "Compact now". Only a host that already holds the session does it: loading one would take its lock.

import { runCommand } from './command.mjs'
import { isSubagent } from './override.mjs'
import { isExpired } from './requests.mjs'
import { isSoleWriter } from './writers.mjs'

/** @import { Reporter } from './report.mjs' */
/** @import { CompactRequest, Requests } from './requests.mjs' */
/** @import { Context } from './types.mjs' */

/**
 * @param {Context} ctx
 * @param {Requests} requests
 * @param {Reporter} reporter
 * @param {CompactRequest} request
 */
export async function compact(ctx, requests, reporter, request) {
  const agent = ctx.get('agents')?.get(request.sessionId)
  if (!agent && !isExpired(request) && reporter.heldElsewhere(request.sessionId)) return
  await requests.take(request, async () => {
    if (!agent) return { ok: false, code: 'not-loaded' }
    if (isSubagent(agent.session)) return { ok: false, code: 'subagent' }
    if (agent.status === 'running') return { ok: false, code: 'busy' }
    if (!(await isSoleWriter(ctx, reporter, agent))) return { ok: false, code: 'two-writers' }
    const result = await runCommand(ctx, agent, '/compact')
    if (!result) return { ok: false, code: 'no-compact' }
    await ctx.get('sessions')?.flush(agent.session)
    return { ok: result.kind === 'success', code: 'said', detail: result.text }
  })
}
