"""Runs the commands of the README and the guides, and compares the outputs that they show.

All `sh` and `console` blocks run in order in one shell, beside a copy of examples/.

- `cargo run` and `rowgate serve` start the server, on a free port in place of 8080. `cargo run -- ARGS` is
  `rowgate ARGS`. The commands in `SKIPPED_COMMAND` build, install or test, which CI does elsewhere.
- A command that should fail says so in a comment, as `# exits 1`. An HTTP error fails curl.
- In a `console` block a command starts with `$ `, and its whole output follows. A line `...` stands for any lines.
- A `json` block right after an `sh` block is the output of that block's last command.
- In a guide, a `yaml` block is a copy of a file in examples/, and `psql` connects to an empty database.
"""

import json
import os
import re
import shutil
import subprocess
from dataclasses import dataclass

import pytest
from services import ROOT, create_database

GUIDE_PATHS = sorted((ROOT / "docs/guides").glob("*.md"))
SKIPPED_COMMAND = re.compile(r"(cargo (?!run\b)|git clone |cd rowgate\b|docker |\.ci/)")
CARGO_RUN = re.compile(r"cargo run( --(release|locked|quiet))*( --(?= ))?")
SERVE_COMMAND = re.compile(r"rowgate( serve)?\s*&?\s*(#.*)?")
PRELUDE = (
    'set -o pipefail\ncurl() { command curl --silent --show-error --fail-with-body --noproxy "*" "$@"; }\n'
)


@dataclass
class Step:
    command: str
    text: str | None = None
    json: str | None = None


def parse_steps(readme):
    steps, previous_language = [], None
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```$", readme, re.MULTILINE | re.DOTALL):
        if language == "json" and previous_language == "sh":
            steps[-1].json = block
        lines = block.replace("\\\n", "").splitlines() if language in ("sh", "console") else []
        for line in lines:
            if language == "console" and not line.startswith("$ "):
                steps[-1].text += line + "\n"
            elif language == "console":
                steps.append(Step(line[2:], text=""))
            elif line.strip() and not line.startswith("#"):
                steps.append(Step(line))
        previous_language = language
    return steps


def assert_step_result(step, exit_code, output):
    expected = re.search(r"#.*\bexits (\d)", step.command)
    assert exit_code == (int(expected[1]) if expected else 0), (
        f"`{step.command}` exited with {exit_code}:\n{output}"
    )
    stale_message = f"the output of `{step.command}` is now:\n{output}"
    if step.json is not None:
        assert json.loads(output) == json.loads(step.json), stale_message
    if step.text is not None:
        lines = step.text.rstrip().splitlines()
        pattern = "".join(r"(.*\n)*" if line.strip() == "..." else re.escape(line) + "\n" for line in lines)
        assert re.fullmatch(pattern, output.rstrip() + "\n" if output else ""), stale_message


@pytest.fixture
def run_readme(rowgate, serve, tmp_path):
    """Runs the commands of a README in order, and returns their count."""
    home, bin_directory = tmp_path / "home", tmp_path / "bin"
    shutil.copytree(ROOT / "examples", home / "examples")
    bin_directory.mkdir()
    (bin_directory / "rowgate").symlink_to(rowgate)

    def run_steps(readme, extra_environment=None):
        script, steps, server = PRELUDE, [], None
        for step in parse_steps(readme):
            command = CARGO_RUN.sub("rowgate", step.command)
            if SERVE_COMMAND.fullmatch(command):
                server = server or serve()
            elif not SKIPPED_COMMAND.match(command):
                assert server or ":8080" not in command, f"no server runs yet for `{command}`"
                command = re.sub(r"(127\.0\.0\.1|localhost):8080", server.address if server else "", command)
                result = tmp_path / str(len(steps))
                script += f"{{ {command}\n}} >'{result}.out' 2>&1; echo $? >'{result}.code'\n"
                steps.append((step, result))
        environment = {
            "PATH": f"{bin_directory}:{os.environ['PATH']}",
            "HOME": home,
            **(extra_environment or {}),
        }
        subprocess.run(
            ["bash", "-c", script], cwd=home, env=environment, stdin=subprocess.DEVNULL, check=True
        )
        for step, result in steps:
            output = result.with_suffix(".out").read_text(errors="replace")
            assert_step_result(step, int(result.with_suffix(".code").read_text()), output)
        return len(steps)

    return run_steps


@pytest.mark.parametrize("page", ["README.md", "docs/command-line.md"])
def test_the_commands_work_and_the_outputs_are_current(run_readme, page):
    assert run_readme((ROOT / page).read_text()) >= 3


@pytest.mark.parametrize("path", GUIDE_PATHS, ids=lambda path: path.stem)
def test_a_guide_works_as_written(run_readme, path):
    guide, environment = path.read_text(), {}
    if "psql " in guide:
        environment = {name: os.environ[name] for name in ("PGHOST", "PGUSER")}
        environment["PGDATABASE"] = create_database()
    assert run_readme(guide, environment) >= 3
    example_texts = [example.read_text() for example in (ROOT / "examples").rglob("*.yaml")]
    for block in re.findall(r"^```yaml\n(.*?)^```$", guide, re.MULTILINE | re.DOTALL):
        assert block in example_texts


@pytest.mark.parametrize(
    ("readme", "expected_error"),
    [
        (
            "```sh\ncargo run -- validate --schema examples/orders.yaml examples/orders.csv\n```",
            "exited with 1",
        ),
        ("```sh\ncargo run\ncurl http://127.0.0.1:8080/v1/schemas/none | cat\n```", "exited with 22"),
        ("```console\n$ rowgate --version\nrowgate 0.0.0\n```", "is now"),
        ("```sh\nrowgate json-schema\n```\n\n```json\n{}\n```", "is now"),
    ],
)
def test_an_incorrect_readme_is_detected(run_readme, readme, expected_error):
    with pytest.raises(AssertionError, match=expected_error):
        run_readme(readme)
