"""The real coding agents, each in a home of its own, pointed at a scripted model, with telemetry and updates off."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tests.agents.scripted_model import Call, ScriptedModel

CODEX_CONFIG = """
model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = {{ plugins = false, apps = false }}
otel = {{ exporter = "none", metrics_exporter = "none" }}

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
wire_api = "responses"
env_key = "SCRIPTED_KEY"
"""
GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}


@dataclass
class Program:
    name: str
    home: Path
    project: Path
    model: ScriptedModel
    command: list[str]
    """It takes the prompt last. The agent's own checks are off, so whatever stops a call is the hook."""
    environment: dict[str, str]

    def shell(self, command: str) -> Call:
        if self.name == "codex":
            return "exec_command", {"cmd": command}
        return "Bash" if self.name == "claude-code" else "run_shell_command", {"command": command}

    def write(self, name: str, line: str) -> Call:
        if self.name == "codex":
            return "apply_patch", {"patch": f"*** Begin Patch\n*** Add File: {name}\n+{line}*** End Patch"}
        tool = "Write" if self.name == "claude-code" else "write_file"
        return tool, {"file_path": str(self.project / name), "content": line}

    def run(self, prompt: str, *calls: Call) -> str:
        self.model.calls[:] = calls
        done = subprocess.run(
            [*self.command, prompt],
            cwd=self.project,
            env={"PATH": os.environ["PATH"], "HOME": str(self.home)} | self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
            check=False,
        )
        return done.stdout + done.stderr


def claude_code(home: Path, project: Path, model: ScriptedModel) -> Program:
    quiet = "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC DISABLE_TELEMETRY DISABLE_ERROR_REPORTING DISABLE_AUTOUPDATER"
    environment = dict.fromkeys(quiet.split(), "1") | {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": "none"}
    command = ["claude", "--allowedTools", "Bash,Read,Write,Edit", "--permission-mode", "default", "-p"]
    return Program("claude-code", home, project, model, command, environment)


def codex(home: Path, project: Path, model: ScriptedModel) -> Program:
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text(CODEX_CONFIG.format(url=model.url))
    command = ["codex", "exec", "-s", "danger-full-access", "--dangerously-bypass-hook-trust"]
    return Program("codex", home, project, model, command, {"SCRIPTED_KEY": "none"})


def gemini(home: Path, project: Path, model: ScriptedModel) -> Program:
    (home / ".gemini").mkdir()
    (home / ".gemini/settings.json").write_text(json.dumps(GEMINI_SETTINGS))
    environment = {
        "GOOGLE_GEMINI_BASE_URL": model.url,
        "GEMINI_API_KEY": "none",
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
        "GEMINI_CLI_NO_RELAUNCH": "true",
    }
    command = ["gemini", "-m", "gemini-2.5-flash", "--approval-mode", "yolo", "-p"]
    return Program("gemini", home, project, model, command, environment)
