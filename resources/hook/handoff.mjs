// Makes a new session like an old one, and has the page open it. The old one is only read, never loaded.

import { createHash } from 'node:crypto'

import { runCommand } from './command.mjs'
import { COMMAND } from './override.mjs'
import { isExpired } from './requests.mjs'
import { need } from './services.mjs'
import { presetWithin, selectionOf, settingsOf } from './settings.mjs'

/** @import { Host, Reporter } from './report.mjs' */
/** @import { HandoffRequest, Outcome, Requests } from './requests.mjs' */
/** @import { Permissions } from './settings.mjs' */
/** @import { Tabs } from './tabs.mjs' */
/** @import { Agent, Context } from './types.mjs' */

// How long a host leaves a request to one that is better placed.
const DEFERENCE_MS = 8_000

/** @param {Context} ctx */
export function canHandOff(ctx) {
  return typeof ctx.get('sessionController')?.agents?.selectForNextRequest === 'function'
}

/**
 * The id follows from the request, so that no retry, crash or second host can make a second session.
 * @param {{ sessionId: string, key: string }} request
 */
export function newSessionId({ sessionId, key }) {
  const hex = createHash('sha256')
    .update(JSON.stringify([sessionId, key]))
    .digest('hex')
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, 'session-$1-$2-8$3-8$4-$5')
}

export class Handoffs {
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve()

  /**
   * @param {Context} ctx
   * @param {Requests} requests
   * @param {Reporter} reporter
   * @param {Tabs} tabs
   * @param {() => { window?: string, handoff?: string }} lacks Why this host cannot do each, if it cannot.
   */
  constructor(ctx, requests, reporter, tabs, lacks) {
    this.ctx = ctx
    this.requests = requests
    this.reporter = reporter
    this.tabs = tabs
    this.lacks = lacks
  }

  /** @param {HandoffRequest} request */
  async consider(request) {
    if (!isExpired(request) && this.#defers(request)) return
    await this.requests.take(request, () => {
      const run = () => this.#handOff(request)
      const done = this.#queue.then(run, run)
      this.#queue = done
      return done
    })
  }

  /** @param {HandoffRequest} request */
  #defers(request) {
    const { self } = this.reporter
    const able = [self, ...this.reporter.others()].filter((host) => host.abilities.includes('handoff'))
    const holder = able.find((host) => host.sessions.includes(newSessionId(request)))
    if (holder || !able.includes(self)) return able.length > 0 && holder !== self
    const waited = this.requests.exchange.age(`requests/${request.id}.json`)
    return waited < DEFERENCE_MS && able.sort(byFrontTab)[0] !== self
  }

  /**
   * @param {HandoffRequest} request
   * @returns {Promise<Outcome>}
   */
  async #handOff(request) {
    if (isExpired(request)) return { ok: false, code: 'expired' }
    const lack = this.lacks().handoff
    if (lack) return { ok: false, code: lack }
    const sessionId = newSessionId(request)
    const existing = await need(this.ctx, 'sessionController').inspect(sessionId).then(settingsOf, allowMissing)
    // The title is set last, so a session without one was left half made.
    if (!existing?.started && !existing?.titled) {
      const code = await this.#make(request, sessionId, existing !== undefined)
      if (code) return { ok: false, code }
    }
    const draft = existing?.started ? null : request.draft
    const shown = await this.tabs.show({ id: request.id, sessionId, draft }, request.expires)
    const code = shown === 'opened' && draft === null ? 'reopened' : shown
    return { ok: true, code, newSessionId: sessionId, opened: shown === 'opened' }
  }

  /**
   * @param {HandoffRequest} request
   * @param {string} sessionId
   * @param {boolean} exists
   * @returns {Promise<string | undefined>} The code of what stopped it.
   */
  async #make(request, sessionId, exists) {
    const { ctx } = this
    const controller = need(ctx, 'sessionController')
    // A request moves into the log, so this order cannot miss it.
    const pending = this.requests.windowsFor(request.sessionId).at(-1)
    const source = await controller.inspect(request.sessionId)
    if (source.meta.origin === 'subagent') return 'subagent'
    const { agentPreset, permissions, selection, window: logged } = settingsOf(source)
    const { window } = pending ?? { window: logged }
    // What can be refused is checked before there is a session to leave behind.
    const model = selection && selectionOf(await need(ctx, 'llm').resolveCallConfig(selection))
    const permit = this.#permitter(permissions)
    if (!permit) return 'permissions'

    const workspaces = ctx.get('workspaceRegistry')?.list() ?? []
    const workspace =
      workspaces.find(({ sessionIds }) => sessionIds.includes(request.sessionId)) ??
      workspaces.find(({ path }) => path === source.meta.cwd)
    const place = workspace ? { workspaceId: workspace.id } : { cwd: source.meta.cwd }
    if (!exists) await controller.create({ sessionId, agentPreset, ...place })
    const found = await controller.resolveAgent(sessionId)
    if ('error' in found) throw found.error
    const { agent } = found
    permit(agent)
    // The public selectModel would also overwrite the user's default model.
    if (model) controller.agents.selectForNextRequest(agent, model)
    // Where the command is another plugin's, it may append events that make the log unloadable.
    if (window !== null && !this.lacks().window) await runCommand(ctx, agent, `/${COMMAND} ${window}`)
    await controller.rename({ sessionId, title: /[\p{L}\p{N}]/u.test(request.title) ? request.title : 'Handoff' })
    await need(ctx, 'sessions').flush(agent.session)
    return undefined
  }

  /**
   * What gives a session these permissions; undefined if DSH could only give it wider ones.
   * @param {Permissions} logged
   * @returns {((agent: Agent) => void) | undefined}
   */
  #permitter(logged) {
    const presets = this.ctx.get('permissionPresets')
    // A log that names no sandbox runs in the shell's, while a new session gets the user's default preset.
    const wanted = { sandbox: presets && this.ctx.get('shell')?.sandboxMode, ...logged }
    if (!wanted.preset && !wanted.sandbox) return () => {}
    const name = presets && presetWithin(presets, wanted)
    if (!name) return undefined
    return (agent) => {
      presets.set(agent.session, name)
      const { approval } = wanted
      if (approval && presets.resolve(name).approval !== approval) need(this.ctx, 'approval').setPolicy(agent, approval)
    }
  }
}

/**
 * The host whose tab was focused last comes first. Every host arrives at the same order.
 * @param {Host} a
 * @param {Host} b
 */
function byFrontTab(a, b) {
  const focused = Number(b.tab?.focused ?? false) - Number(a.tab?.focused ?? false)
  return focused || (b.tab?.at ?? 0) - (a.tab?.at ?? 0) || (a.name < b.name ? -1 : 1)
}

/** @param {Error} error */
function allowMissing(error) {
  if (error.constructor.name !== 'ApiSessionNotFound') throw error
  return undefined
}
