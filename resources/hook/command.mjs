// The /context-window command. DSH logs it and its result, and that pair of events is the stored override.

import { COMMAND, isSubagent, overrideOf, parseArguments } from './override.mjs'

/** @import { Agent, CommandResult, Context } from './types.mjs' */

/** @param {(agent: Agent) => void} changed */
export function commandDefinition(changed) {
  return {
    name: COMMAND,
    description: 'Show or set the context window of this session',
    input: { hint: '256k | default' },
    /**
     * @param {{ agent: Agent, rawInput: string }} invocation
     * @returns {CommandResult}
     */
    handler({ agent, rawInput }) {
      const { text, window } = parseArguments(rawInput)
      if (isSubagent(agent.session)) return { kind: 'error', text: "A subagent always uses its model's window." }
      if (!text) return { kind: 'success', text: sentence(overrideOf(agent.session)) }
      if (window === undefined) return { kind: 'error', text: 'Give a size, such as 256k or 1.5M, or "default".' }
      changed(agent)
      return { kind: 'success', text: sentence(window) }
    },
  }
}

/**
 * Run a slash command as if it were typed. Undefined if this session has no such command.
 * @param {Context} ctx
 * @param {Agent} agent
 * @param {string} line
 */
export async function runCommand(ctx, agent, line) {
  return (await ctx.get('commands')?.execute(agent, line, [], new AbortController().signal))?.result
}

/** @param {number | null} window */
function sentence(window) {
  return window === null
    ? "This session uses its model's window."
    : `This session's window is ${window.toLocaleString('en-US')} tokens.`
}
