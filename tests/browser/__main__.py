"""The HTML pages in headless Chromium: python3 tests/browser PATH_TO_VIVA [-k NAME]"""

import sys
import unittest
from pathlib import Path

import harness

with harness.started(Path(sys.argv[1]).resolve()):
    unittest.main(None, argv=["browser", "discover", "-s", str(Path(__file__).parent), *sys.argv[2:]])
