"""`python -m logreg_core` is the `logreg-lab` command."""

from logreg_core.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
