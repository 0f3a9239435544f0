"""Send a server the requests that schemathesis makes from its OpenAPI description, both valid and not."""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.ledger import Ledger, data_folder
from benchmarks.serving.worlds import KINDS, served

CHECKS = "not_a_server_error,status_code_conformance,response_schema_conformance"
SCHEMATHESIS = Path(sys.executable).with_name("schemathesis")
EXAMPLES = "20"  # at random for each route, beside those at the edges of the description


def measure(name, data):
    with served(name, data) as server, TemporaryDirectory() as folder:
        command = [SCHEMATHESIS, "run", f"http://127.0.0.1:{server.port}/openapi.json", "--checks", CHECKS]
        command += [
            "--header",
            f"Authorization: Bearer {server.token}",
            "--phases",
            "examples,coverage,fuzzing",
        ]
        command += ["--max-examples", EXAMPLES, "--seed", "0", "--no-shrink", "--continue-on-failure"]
        command += [
            "--suppress-health-check",
            "all",
            "--request-timeout",
            "120",
            "--report-har-path",
            "log.har",
        ]
        done = subprocess.run(command, cwd=folder, timeout=1800)
        entries = json.loads(Path(folder, "log.har").read_text())["log"]["entries"]
    return {"statuses": Counter(each["response"]["status"] for each in entries), "exit": done.returncode}


if __name__ == "__main__":
    ledger, data = Ledger(__file__), data_folder(__doc__)
    for name in KINDS:
        ledger.run([name], measure, name, data)
