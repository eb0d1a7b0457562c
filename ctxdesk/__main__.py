from ctxdesk.cli.main import main

raise SystemExit(main())
