"""Schemathesis makes up requests from our own OpenAPI document and holds the replies to it."""

import subprocess
import sys

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_no_request_gets_a_server_error_or_an_undocumented_reply(api, tmp_path):
    arguments = f"run {api.base_url}/openapi.json --checks {CHECKS} --phases examples,fuzzing -n 20 --seed 1"
    command = [sys.executable, "-c", "from schemathesis.cli import schemathesis; schemathesis()"]
    quiet = ["--suppress-health-check", "all", "--generation-database", "none", "--no-color"]
    outcome = subprocess.run(
        [*command, *arguments.split(), *quiet], cwd=tmp_path, capture_output=True, text=True
    )
    assert outcome.returncode == 0, outcome.stdout + outcome.stderr
    assert api.metric("likewise_store_position") > 0
    assert api.metric("likewise_changes_skipped") == 0
