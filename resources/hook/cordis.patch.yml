- insert:
    - id: ctxdesk-hook
      name: ctxdesk-hook
