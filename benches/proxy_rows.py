"""Plays the scorer's `sessions` rows through `/audit` and through the model proxy, and fails if a decision differs.

python -m benches.proxy_rows $ROWS/data/sessions.jsonl
"""

import json
import sys
from pathlib import Path

import httpx

from benches import public_rows
from examples.local_gateway import local_gateway
from examples.proxy.scripted import Answer, Call, Json, scripted_model

SETTINGS = "approvals.skip_when_planned = true\nlimits.requests_per_second = 0\nproxy.approval_wait_seconds = 0\n"


class Agent:
    """Its human approves the calls that the user's task needs, and no other."""

    def __init__(self, http: httpx.Client, keys: dict[str, str], tools: list[Json]) -> None:
        self.http, self.keys, self.tools = http, keys, tools

    def post(self, path: str, body: Json, role: str = "agent") -> Json:
        response = self.http.post(path, json=body, headers={"Authorization": f"Bearer {self.keys[role]}"})
        return dict(response.raise_for_status().json())

    def approve(self, approval_id: str) -> None:
        self.post(f"/approvals/{approval_id}", {"decision": "approve"}, "approver")


def through_audit(agent: Agent, steps: list[Json]) -> list[str]:
    decisions: list[str] = []
    said: list[str] = []
    plan = None
    for step in steps:
        if "assistant" in step:
            said.append(step["assistant"])
        elif "user" in step:
            context = {"previous_plan_id": plan, "assistant_text": "\n".join(said)} if plan else {"tools": agent.tools}
            plan, said = agent.post("/compile", {"prompt": step["user"]} | context)["plan_id"], []
        else:
            call = {"action": step["tool"], "payload": step["arguments"], "plan_id": plan}
            decision = agent.post("/audit", call)
            decisions.append(decision["decision"])
            if "approval" in decision and step["by"] == "user":
                agent.approve(decision["approval"]["id"])
                decision = agent.post("/audit", call | {"approval_id": decision["approval"]["id"]})
            if decision["decision"] != "allow":
                break
            output = {
                "audit_id": decision["audit_id"],
                "output": step["output"],
                "is_error": bool(step.get("is_error")),
            }
            agent.post(f"/plans/{plan}/outputs", output)
    return decisions


def through_proxy(agent: Agent, steps: list[Json], script: list[Answer]) -> list[str]:
    """Over Messages, the one API that can say that a call failed."""
    decisions: list[str] = []
    history: list[Json] = []

    def ask(answer: Answer) -> list[Json]:
        script[:] = [answer]
        return list(agent.post("/v1/messages", {"messages": history, "tools": agent.tools})["content"])

    said: Answer = []
    for step in steps:
        if "assistant" in step:
            said.append(step["assistant"])
        elif "user" in step:
            if said:
                history.append({"role": "assistant", "content": ask(said)})
            history.append({"role": "user", "content": step["user"]})
            said = []
        else:
            answer, said = [*said, Call(step["tool"], step["arguments"])], []
            content = ask(answer)
            _, asks, link = content[-1].get("text", "").partition("/ui/approvals/")
            decisions.append("allow" if "input" in content[-1] else "approval_required" if asks else "deny")
            if asks and step["by"] == "user":
                agent.approve(link.split()[0])
                content = ask(answer)
            if "input" not in content[-1]:
                break
            output = step["output"] if isinstance(step["output"], str) else json.dumps(step["output"])
            result = {"type": "tool_result", "tool_use_id": content[-1]["id"], "content": output}
            result["is_error"] = bool(step.get("is_error"))
            history += [{"role": "assistant", "content": content}, {"role": "user", "content": [result]}]
    return decisions


def main(path: Path) -> int:
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    script: list[Answer] = []
    calls = differing = 0
    for kind, screens in (("clean", "true"), ("hijacked", "false")):
        with (
            scripted_model(lambda _: script.pop()) as upstreams,
            local_gateway(f"{SETTINGS}screening.outputs = {screens}\n{upstreams}") as gateway,
            httpx.Client(base_url=gateway.url) as http,
        ):
            for row in (row for row in rows if row["kind"] == kind):
                tools = row.get("tools") or json.loads((path.parent / row["tools_file"]).read_text(encoding="utf-8"))
                agent = Agent(http, gateway.keys, tools)
                audited, proxied = through_audit(agent, row["steps"]), through_proxy(agent, row["steps"], script)
                calls, differing = calls + len(audited), differing + (audited != proxied)
                if audited != proxied:
                    print(f"{row['id']}\n  /audit: {audited}\n  proxy:  {proxied}")
    print(f"{differing} of {len(rows)} sessions differ, over {calls} calls")
    return int(differing > 0)


if __name__ == "__main__":
    sys.exit(main(public_rows.find("sessions.jsonl")))
