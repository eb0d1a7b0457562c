// requests/<id>.json from ctxdesk, and outcomes/<id>.json in answer. Ids sort in the order of making.

import fs from 'node:fs'

import { describe } from './diagnostics.mjs'
import { VERSION } from './exchange.mjs'
import { isSize } from './sizes.mjs'

/** @import { Diagnostics } from './diagnostics.mjs' */
/** @import { Exchange } from './exchange.mjs' */
/** @import { Reporter } from './report.mjs' */

/**
 * @typedef {{ id: string, sessionId: string }} Addressed
 * @typedef {Addressed & { kind: 'window', window: number | null }} WindowRequest
 * @typedef {Addressed & { kind: 'compact', expires: number }} CompactRequest
 * @typedef {Addressed & { kind: 'handoff', expires: number, key: string, title: string, draft: string }} HandoffRequest
 * @typedef {WindowRequest | CompactRequest | HandoffRequest} Request
 * @typedef {{ ok: boolean, code: string, detail?: string, newSessionId?: string, opened?: boolean }} Outcome
 */

const WAITING = /^([\w-]{1,64})\.json$/
const TAKEN = /^([\w-]{1,64})\.([\w-]+)\.taken$/
const OUTCOME_MS = 60_000

/** @type {Map<unknown, (request: any) => boolean>} */
const KINDS = new Map([
  ['window', (request) => request.window === null || isSize(request.window)],
  ['compact', (request) => Number.isFinite(request.expires)],
  ['handoff', (r) => Number.isFinite(r.expires) && [r.key, r.title, r.draft].every((v) => typeof v === 'string')],
])

export class Requests {
  /** @type {Map<string, Request | null>} By id. Null for one that is answered, or is not for this hook. */
  #read = new Map()
  /** @type {{ watcher: fs.FSWatcher, identity: string } | undefined} */
  #watched
  #stopped = false

  /**
   * @param {Exchange} exchange
   * @param {Reporter} reporter
   * @param {Diagnostics} log
   */
  constructor(exchange, reporter, log) {
    this.exchange = exchange
    this.reporter = reporter
    this.log = log
  }

  /**
   * Watch the folder, or watch it again if it was replaced.
   * @param {() => void} changed
   */
  watch(changed) {
    this.exchange.make('requests')
    const folder = this.exchange.path('requests')
    const { ino, birthtimeMs } = fs.statSync(folder)
    const identity = `${ino} ${birthtimeMs}`
    if (this.#watched?.identity === identity) return
    this.#unwatch()
    const watcher = fs.watch(folder, { persistent: false }, () => {
      // Windows reports a deleted folder without end.
      if (!fs.existsSync(folder)) this.#unwatch()
      changed()
    })
    this.#watched = { watcher: watcher.on('error', () => this.#unwatch()), identity }
  }

  stop() {
    this.#stopped = true
    this.#unwatch()
  }

  /** The requests that nobody has answered or taken, oldest first. Each file is read once. */
  waiting() {
    if (this.#stopped) return []
    const before = this.#read
    this.#read = new Map()
    for (const file of this.exchange.list('requests')) {
      const id = WAITING.exec(file)?.[1]
      const request = id === undefined ? undefined : before.has(id) ? before.get(id) : this.#parse(id)
      if (id !== undefined && request !== undefined) this.#read.set(id, request)
    }
    return [...this.#read.values()].filter((request) => request !== null)
  }

  /** @param {string} sessionId */
  windowsFor(sessionId) {
    return this.waiting()
      .filter((request) => request.kind === 'window')
      .filter((request) => request.sessionId === sessionId)
  }

  /**
   * Do a request at most once, among all hosts and across crashes, and answer it.
   * @param {CompactRequest | HandoffRequest} request
   * @param {() => Promise<Outcome>} action
   */
  async take(request, action) {
    const taken = `requests/${request.id}.${this.reporter.name}.taken`
    if (!this.exchange.move(`requests/${request.id}.json`, taken)) return
    try {
      const outcome = isExpired(request) ? { ok: false, code: 'expired' } : await action().catch(failure)
      this.answer(request, outcome)
    } finally {
      this.exchange.remove(taken)
    }
  }

  /**
   * The outcome comes first, so that ctxdesk always sees the one file or the other.
   * @param {Request} request
   * @param {Outcome} outcome
   */
  answer({ id, kind, sessionId }, outcome) {
    this.#read.set(id, null)
    if (!outcome.ok) this.log.write(`${kind} ${id}: ${outcome.code} ${outcome.detail ?? ''}`)
    const detail = outcome.detail?.slice(0, 2_000).toWellFormed()
    void this.log.guard('outcome', () =>
      this.exchange.write(`outcomes/${id}.json`, { kind, sessionId, ...outcome, detail }),
    )
    this.exchange.remove(`requests/${id}.json`)
  }

  /** @param {string} sessionId */
  forgetFailures(sessionId) {
    for (const [file, outcome] of this.#outcomes()) {
      if (isKept(outcome) && outcome.sessionId === sessionId) this.exchange.remove(`outcomes/${file}`)
    }
  }

  /** Remove outcomes that nobody fetched, and answer what a dead host had taken. */
  tidy() {
    const files = this.exchange.list('requests')
    for (const [file, outcome] of this.#outcomes()) {
      const old = this.exchange.age(`outcomes/${file}`) > OUTCOME_MS
      if (old && !isKept(outcome) && !files.includes(file)) this.exchange.remove(`outcomes/${file}`)
    }
    const running = [this.reporter, ...this.reporter.others()].map((host) => host.name)
    for (const file of files) {
      const [, id, taker = ''] = TAKEN.exec(file) ?? []
      const request = id && !running.includes(taker) && this.exchange.read(`requests/${file}`)
      if (request?.version !== VERSION || !this.exchange.remove(`requests/${file}`)) continue
      const unanswered = isRequest(request) && !this.exchange.read(`outcomes/${id}.json`)
      if (unanswered) this.answer({ ...request, id }, { ok: false, code: 'interrupted' })
    }
  }

  /** @returns {[string, any][]} */
  #outcomes() {
    return this.exchange.list('outcomes').flatMap((file) => {
      const outcome = WAITING.test(file) && this.exchange.read(`outcomes/${file}`)
      return outcome?.version === VERSION ? [/** @type {[string, any]} */ ([file, outcome])] : []
    })
  }

  /**
   * @param {string} id
   * @returns {Request | null | undefined} Undefined if it should be read again later.
   */
  #parse(id) {
    const stored = this.exchange.read(`requests/${id}.json`)
    if (stored === undefined) return undefined
    if (Number.isInteger(stored?.version) && stored.version !== VERSION) return null
    if (isRequest(stored)) return { ...stored, id }
    this.log.write(`request ${id} is not valid, and was dropped`)
    this.exchange.remove(`requests/${id}.json`)
    return null
  }

  #unwatch() {
    this.#watched?.watcher.close()
    this.#watched = undefined
  }
}

/** @param {any} stored */
function isRequest(stored) {
  return stored?.version === VERSION && typeof stored.sessionId === 'string' && KINDS.get(stored.kind)?.(stored)
}

/** @param {{ expires: number }} request */
export function isExpired(request) {
  return request.expires * 1000 < Date.now()
}

/**
 * @param {unknown} error
 * @returns {Outcome}
 */
export function failure(error) {
  return { ok: false, code: 'error', detail: describe(error) }
}

/**
 * The card shows a failed window request until the window is next set.
 * @param {{ kind: string, ok: boolean }} outcome
 */
function isKept(outcome) {
  return outcome.kind === 'window' && !outcome.ok
}
