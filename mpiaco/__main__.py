import sys

from mpiaco.cli import main

sys.exit(main())
