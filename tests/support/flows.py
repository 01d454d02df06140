"""Valid workflows of any size, with branches, joins and loops, from a seed."""

import random

from support.documents import task, workflow


def random_workflow(size, seed):
    chance = random.Random(seed)
    nodes, edges = [], []

    def add(node, *sources):
        node["id"] = f"{node['id']}-{len(nodes)}"
        nodes.append(node)
        edges.extend({"from": source, "to": node["id"]} for source in sources)
        return node["id"]

    def work(*sources):
        name = chance.choice(["mix", "proof", "shape-the-loaves", "bake", "check-the-crust-and-crumb"])
        effects = chance.choice(
            [{}, {"sideEffects": "none"}, {"sideEffects": "external", "approval": "always"}]
        )
        return add(task(name) | effects, *sources)

    def gateway(kind, *sources):
        return add({"id": "gate", "type": "gateway", "gateway": kind}, *sources)

    def guard():
        return {"var": "taste.score", "op": chance.choice(["ge", "lt", "eq"]), "value": len(edges)}

    spine = [work()]
    while (room := size - 1 - len(nodes)) > 0:
        form = chance.choice(["task", "parallel", "choice", "loop"]) if room > 7 else "task"
        if form == "task":
            spine.append(work(spine[-1]))
        elif form == "loop":
            spine.append(gateway("exclusive", spine[-1]))
            edges.append({"from": spine[-1], "to": chance.choice(spine[-4:-1]), "when": guard()})
        else:
            kind = "parallel" if form == "parallel" else "exclusive"
            split, ends = gateway(kind, spine[-1]), []
            for branch in range(chance.randint(2, 3)):
                first = work(split)
                edges[-1] |= {"when": guard()} if branch and form == "choice" else {}
                ends.append(work(first) if chance.random() < 0.3 else first)
            spine.append(gateway(kind, *ends))
    add({"id": "done", "type": "event", "event": "end"}, spine[-1])
    return workflow(
        {"id": f"flow-{size}", "name": f"Flow of {size}", "start": spine[0], "nodes": nodes, "edges": edges}
    )
