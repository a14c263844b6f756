"""Let `python -m hypgcd`, and so `torchrun -m hypgcd`, reach the command line."""

import sys

from hypgcd.cli import main

sys.exit(main())
