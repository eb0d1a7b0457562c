window.__ModuleLoader__.load({ id: 'ctxdesk-hook', factory: () => ({ apply() {} }) })
