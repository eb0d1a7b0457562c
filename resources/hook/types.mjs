// The parts of DSH that the hook touches, as JSDoc types. Nothing imports this file at run time.

/**
 * @typedef {{ provider: string, model: string }} Route
 * @typedef {Route & { reasoningEffort?: string, maxTokens?: number }} CallConfig
 * @typedef {{ type: string, seq: number, data: any }} SessionEvent
 * @typedef {{ version: number, cwd?: string, origin?: string, agentPreset?: string }} Header
 * @typedef {{ meta: Header, events: readonly SessionEvent[] }} Inspection
 * @typedef {{ kind: 'success' | 'error', text?: string }} CommandResult
 * @typedef {() => void} Undo
 */

/**
 * @typedef {object} Session
 * @property {string} id
 * @property {number} seq The number of events.
 * @property {Header} header
 * @property {(seq: number) => SessionEvent} eventAt
 * @property {() => { config: CallConfig } | undefined} requestHeader
 * @property {() => Route & { contextWindow?: number } | undefined} requestContext
 * @property {(type: string, data: any) => unknown} append
 */

/** @typedef {{ session: Session, ctx: Context, status: string }} Agent */

/**
 * @typedef {object} EngineSettings
 * @property {number} [thresholdRatio]
 * @property {number} [headroomTokens] Absent on DSH 0.1.
 * @property {number} [retainRatio]
 * @property {number} [retainTokens]
 */

/**
 * @typedef {object} Engine
 * @property {Context & { llm: Services['llm'] }} ctx
 * @property {EngineSettings & { thresholdRatio: number, auto: boolean, modelPolicies: (Route & EngineSettings)[] }} config
 * @property {(agent: Agent, trigger: string, signal: AbortSignal) => Promise<unknown>} compactIfNeeded
 * @property {(...args: unknown[]) => Promise<unknown>} compactRegion
 */

/**
 * @typedef {object} Services
 * @property {{ get(id: string): Agent | undefined, list(): Agent[] }} agents
 * @property {{ serviceFor(agent: Agent, name: 'compaction'): Engine | undefined }} agentPresets
 * @property {{ setPolicy(agent: Agent, policy: string): void }} approval
 * @property {{
 *   register(definition: object): Undo,
 *   execute(agent: Agent, line: string, files: [], signal: AbortSignal): Promise<{ result: CommandResult } | undefined>,
 * }} commands
 * @property {Engine} compaction
 * @property {{ fetch: { register(route: object): Undo } }} connection
 * @property {(...segments: string[]) => string} dshHomePath
 * @property {{
 *   resolveModelInfo(provider: string, model: string, signal?: AbortSignal):
 *     Promise<{ context?: { contextWindow: number }, defaultMaxTokens?: number }>,
 *   resolveCallConfig(config: CallConfig): Promise<CallConfig>,
 * }} llm
 * @property {{ await(): Promise<void> }} loader
 * @property {{
 *   names: string[],
 *   resolve(name: string): { sandbox: string, approval: string },
 *   set(session: Session, name: string): void,
 * }} permissionPresets
 * @property {{ name: string, installAnchor?: string }} profileContext
 * @property {{
 *   agents: { selectForNextRequest(agent: Agent, selection: CallConfig): void },
 *   create(request: object): Promise<{ sessionId: string }>,
 *   inspect(id: string): Promise<Inspection>,
 *   rename(request: { sessionId: string, title: string }): Promise<unknown>,
 *   resolveAgent(id: string): Promise<{ agent: Agent } | { error: Error }>,
 * }} sessionController
 * @property {{ readFrom(id: string, seq: number): Promise<{ events: SessionEvent[] }> }} sessionPersistence
 * @property {{ stateOf(session: Session, key: 'agentPreset'): string | null | undefined }} sessionProjections
 * @property {{ flush(session: Session): Promise<unknown> }} sessions
 * @property {{ sandboxMode?: string }} shell
 * @property {{ list(): { id: string, path: string, sessionIds: string[] }[] }} workspaceRegistry
 */

/**
 * @typedef {object} Context
 * @property {<Name extends keyof Services>(name: Name) => Services[Name] | undefined} get
 * @property {(event: string, listener: (...args: any[]) => unknown, options?: { prepend: boolean }) => Undo} on
 * @property {(setUp: () => Undo) => unknown} effect
 * @property {(shadowed: object) => Context} extend
 * @property {{ baseUrl?: string }} root
 */

export {}
