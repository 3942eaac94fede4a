"""``python -m prospect_sampling`` is the command ``prospect-sampling``."""

from ._cli.commands import main

if __name__ == "__main__":
    main()
