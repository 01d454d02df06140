"""A command agent. It meets each contract, unless script.json has other plans for that call of a task."""

import json
import os
import sys
import time

line = sys.stdin.buffer.readline()
task = json.loads(line)["task"]
with open("requests.jsonl", "ab", buffering=0) as log:
    log.write(line)
with open("requests.jsonl", "rb") as log:
    calls = sum(
        each.startswith(b'{"task": ') and json.loads(each)["task"]["id"] == task["id"] for each in log
    )
plans = [{}]
if os.path.exists("script.json"):
    with open("script.json", "rb") as script:
        plans = json.load(script).get(task["id"], plans)
plan = plans[min(calls, len(plans)) - 1]

while "await" in plan and not os.path.exists(plan["await"]):
    time.sleep(0.005)
if "touch" in plan:
    with open(plan["touch"], "w") as file:
        file.write(str(os.getpid()))
if "killHost" in plan:
    os.kill(os.getppid(), 9)
if "killSelf" in plan:
    os.kill(os.getpid(), 9)
time.sleep(plan.get("sleep", 0))
sys.stderr.write(plan.get("stderr", ""))

contract = task["completion"]
report = {"outcome": "completed"}
report |= {"artifacts": {contract["produces"]: f"Made by {task['id']}."}} if "produces" in contract else {}
report |= {"signals": [contract["kind"]]} if "kind" in contract else {}
report |= {"summary": os.environ.get(plan["echo"], "unset")} if "echo" in plan else {}
sys.stdout.buffer.write(plan.get("print", json.dumps(report | plan.get("report", {}))).encode())
sys.exit(plan.get("exit", 0))
