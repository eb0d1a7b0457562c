export const name = 'ctxdesk-hook'

export function apply() {}
