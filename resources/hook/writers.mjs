// DSH 0.1.2 has no lock on a session. Two hosts can load the same one, and when both append, its log is damaged.

/** @import { Reporter } from './report.mjs' */
/** @import { Agent, Context, Session } from './types.mjs' */

/** @type {WeakSet<Session>} */
const overtaken = new WeakSet()

/**
 * Whether this host can append to the session without being the one that causes such damage.
 * @param {Context} ctx
 * @param {Reporter} reporter
 * @param {Agent} agent
 */
export async function isSoleWriter(ctx, reporter, { session, status }) {
  if (session.header.version > 0 || status === 'running') return true
  if (overtaken.has(session) || reporter.heldElsewhere(session.id)) return false
  // The other host may have no hook, or may have gone.
  const stored = await ctx.get('sessionPersistence')?.readFrom(session.id, session.seq).catch(allowUnwritten)
  if (stored?.events.some((event) => event.seq >= session.seq)) overtaken.add(session)
  return !overtaken.has(session)
}

/** @param {Error} error */
function allowUnwritten(error) {
  if (error.name !== 'SessionPersistenceNotFoundError') throw error
}
