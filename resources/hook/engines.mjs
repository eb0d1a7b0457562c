// Moves one session's compaction line. DSH's engine does all the measuring and compacting, and nothing that sessions
// share changes: the engine's own check runs on a stand-in that inherits from it.

import { describe } from './diagnostics.mjs'
import { limitsFor, policyFor } from './line.mjs'
import { overrideOf } from './override.mjs'
import { unwrap } from './services.mjs'
import { Wraps } from './wraps.mjs'

/** @import { Diagnostics } from './diagnostics.mjs' */
/** @import { Agent, Context, Engine, Session } from './types.mjs' */

export class Engines {
  #wraps = new Wraps()
  /** @type {WeakSet<Engine>} Engines that look like DSH's own, but did not run on a stand-in. */
  #unfit = new WeakSet()

  /**
   * @param {Context} ctx
   * @param {Diagnostics} log
   */
  constructor(ctx, log) {
    this.ctx = ctx
    this.log = log
  }

  /**
   * In `web` each preset has an engine of its own, or none.
   * @param {Agent} agent
   */
  find(agent) {
    return unwrap(this.ctx.get('agentPresets')?.serviceFor(agent, 'compaction') ?? agent.ctx.get('compaction'))
  }

  /** @param {Engine} engine */
  understands(engine) {
    const { config } = engine
    const methods = [engine.compactIfNeeded, engine.compactRegion].every((method) => typeof method === 'function')
    return methods && config?.thresholdRatio > 0 && Array.isArray(config.modelPolicies) && !this.#unfit.has(engine)
  }

  /**
   * Call before the engine's check. With `auto: false` DSH never makes that check, and so nothing happens.
   * @param {Agent} agent
   */
  enforce(agent) {
    const engine = overrideOf(agent.session) !== null && this.find(agent)
    if (!engine || !this.understands(engine)) return
    const check = this.#check.bind(this)
    this.#wraps.once(engine, () => ({
      compactIfNeeded(original, ...args) {
        const [{ session }, trigger] = args
        const override = trigger === 'pressure' ? overrideOf(session) : null
        return override === null ? original.apply(this, args) : check(engine, original, override, args)
      },
    }))
  }

  stop() {
    this.#wraps.stop()
  }

  /**
   * @param {Engine} engine
   * @param {(...args: any[]) => Promise<unknown>} original
   * @param {number} override
   * @param {any[]} args
   */
  async #check(engine, original, override, args) {
    if (this.#unfit.has(engine)) return original.apply(engine, args)
    let compacting = false
    try {
      const standIn = await standInFor(engine, args[0], override, args[2])
      // The summary is written with the real model and settings.
      standIn.compactRegion = (...region) => ((compacting = true), engine.compactRegion(...region))
      return await original.apply(standIn, args)
    } catch (error) {
      this.log.write(`compaction: ${describe(error)}`)
      if (compacting || !(error instanceof TypeError)) throw error
      // An engine with private fields cannot be inherited from. The session must still compact at DSH's own line.
      this.#unfit.add(engine)
      return original.apply(engine, args)
    }
  }
}

/** @type {WeakMap<Session, { engine: Engine, config: object, key: string, standIn: Engine }>} */
const standIns = new WeakMap()

/**
 * An engine for which the whole of the model's budget is exactly the wanted line.
 * @param {Engine} engine
 * @param {Agent} agent
 * @param {number} override
 * @param {AbortSignal} signal
 * @returns {Promise<Engine>}
 */
async function standInFor(engine, agent, override, signal) {
  const route = agent.session.requestHeader()?.config
  if (!route?.provider || !route.model) return Object.create(engine)
  const { config, ctx } = engine
  const info = await ctx.llm.resolveModelInfo(route.provider, route.model, signal)
  const policy = policyFor(config, route)
  const reserved = policy.headroomTokens === null ? 0 : (route.maxTokens ?? info.defaultMaxTokens ?? 0)
  const { line, kept } = limitsFor(policy, info.context?.contextWindow, override, reserved)
  const key = [route.provider, route.model, line, kept, reserved].join('\n')
  const last = standIns.get(agent.session)
  if (last?.engine === engine && last.config === config && last.key === key) return last.standIn

  const limits = { thresholdRatio: 1, headroomTokens: 0, retainTokens: kept }
  const modelPolicies = config.modelPolicies.map((entry) => ({ ...entry, ...limits }))
  const resolveModelInfo = async () => ({ ...info, context: { ...info.context, contextWindow: line + reserved } })
  const llm = Object.create(ctx.llm, { resolveModelInfo: { value: resolveModelInfo } })
  const standIn = Object.create(engine, {
    config: { value: { ...config, ...limits, modelPolicies } },
    ctx: { value: ctx.extend({ llm }) },
  })
  standIns.set(agent.session, { engine, config, key, standIn })
  return standIn
}
