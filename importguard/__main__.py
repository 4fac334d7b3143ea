"""`python -m importguard`."""

import os
import sys

if __name__ == "__main__":
    # `-m` puts the working directory first, where a project's own `click.py` would be imported and run.
    if not sys.flags.safe_path and sys.path and sys.path[0] in ("", os.getcwd()):
        del sys.path[0]
    from importguard.cli.app import main

    main()
