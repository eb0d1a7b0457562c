// Commits window requests to their session's log, once each and in order.

import { runCommand } from './command.mjs'
import { COMMAND, foldOf, isSubagent } from './override.mjs'
import { failure } from './requests.mjs'
import { need } from './services.mjs'
import { isSoleWriter } from './writers.mjs'

/** @import { Reporter } from './report.mjs' */
/** @import { Outcome, Requests, WindowRequest } from './requests.mjs' */
/** @import { Agent, Context, Session } from './types.mjs' */

export class Windows {
  /** @type {WeakMap<Session, Promise<unknown>>} */
  #queues = new WeakMap()

  /**
   * @param {Context} ctx
   * @param {Requests} requests
   * @param {Reporter} reporter
   * @param {() => string | undefined} lack Why this host cannot set windows, if it cannot.
   */
  constructor(ctx, requests, reporter, lack) {
    this.ctx = ctx
    this.requests = requests
    this.reporter = reporter
    this.lack = lack
  }

  /** @param {Agent} agent */
  async commit(agent) {
    const { session } = agent
    if (!this.requests.windowsFor(session.id).length) return
    const drain = () => this.#drain(agent)
    const done = (this.#queues.get(session) ?? Promise.resolve()).then(drain, drain)
    this.#queues.set(session, done)
    await done
  }

  /** @param {Agent} agent */
  async #drain(agent) {
    const { ctx, requests } = this
    if (!requests.windowsFor(agent.session.id).length || !(await isSoleWriter(ctx, this.reporter, agent))) return
    for (let request; (request = requests.windowsFor(agent.session.id)[0]);) {
      // A session that is being closed takes its requests at its next load.
      if (ctx.get('agents')?.get(request.sessionId)?.session !== agent.session) return
      const outcome = await this.#apply(agent, request).catch(failure)
      // If this throws, the request stays, and the next try finds it in the log and flushes again.
      if (outcome.ok) await need(ctx, 'sessions').flush(agent.session)
      requests.answer(request, outcome)
    }
  }

  /**
   * @param {Agent} agent
   * @param {WindowRequest} request
   * @returns {Promise<Outcome>}
   */
  async #apply(agent, { id, window }) {
    const code = isSubagent(agent.session) ? 'subagent' : this.lack()
    if (code) return { ok: false, code }
    // The id in the log is what makes it once: a host may die between writing the log and removing the request.
    if (foldOf(agent.session).applied.has(id)) return { ok: true, code: 'applied' }
    const result = await runCommand(this.ctx, agent, `/${COMMAND} ${window ?? 'default'} #${id}`)
    if (!result) return { ok: false, code: 'no-commands' }
    return result.kind === 'success' ? { ok: true, code: 'applied' } : failure(result.text)
  }
}
