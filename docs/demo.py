"""Shows what a mismatch looks like, for `make demo`.

It copies the examples, plants a classic slip in the port of SetFood (Python's % on a signed draw), checks that port,
and opens the report.
"""

import shutil
import subprocess
import sys
from pathlib import Path

RIGHT = "rem(cc_rand(engine.genrand), found.count)"
WRONG = "cc_rand(engine.genrand) % found.count"
MISMATCH = 1

root = Path(__file__).parent.parent
demo = root / "reports/demo"
shutil.rmtree(demo, ignore_errors=True)
for folder in ("cases", "port", "standins"):
    shutil.copytree(root / folder, demo / folder)
port = demo / "port/gimmick.py"
port.write_text(port.read_text().replace(RIGHT, WRONG))
print(f"In a copy of the port under reports/demo,\n  {RIGHT}\nhas become\n  {WRONG}", flush=True)

command = [sys.executable, "-m", "harness", "diff", "set_food", "-n", "500", "--reports", ".", "--open"]
if subprocess.run(command, cwd=demo).returncode != MISMATCH:
    sys.exit("The wrong port was not reported as a mismatch.")
print("The report is reports/demo/index.html. The commands above work in that folder.")
